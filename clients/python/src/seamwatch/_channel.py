"""The way from all of a client's sessions to the service."""

import atexit
import os
import threading
import time
import weakref
from collections.abc import Sequence
from datetime import datetime, timezone
from multiprocessing.util import Finalize
from typing import Any
from uuid import uuid4

from ._http import Service, ServiceError, UnavailableError, pauses
from ._log import contained, warn
from ._private import Fingerprinter
from ._sender import Sender, first_batch
from ._wire import Event, encode

# As large as the service allows with room to spare: what one request holds is committed together.
_COMMIT_EVENTS = 50_000
_COMMIT_BYTES = 16 << 20
_EVENTS_AN_EXTRA_SECOND = 1000
# Of the time left for a check, the share that the service may use. The rest is for the journey.
_CHECK_SHARE = 0.8


class Channel:
    """Gives events their ids and times, and keeps them in the order in which they were made."""

    def __init__(
        self, service: Service, private_key: bytes | None, timeout: float, queue_bytes: int
    ) -> None:
        self.timeout = timeout
        self._service = service
        self._private_key = private_key
        self._queue_bytes = queue_bytes
        self._latest = 0.0
        self._closed = False
        self.reset()
        _channels.add(self)

    def reset(self) -> None:
        """Starts empty: after a fork, the events are the parent's and a lock may be held."""
        self._lock = threading.RLock()
        self._fingerprinter = Fingerprinter(self._private_key) if self._private_key else None
        self._finalizer: Finalize[None] | None = None
        self.sender = Sender(self._service, self._queue_bytes)

    def send(self, event: Event) -> None:
        """Queues `event`, or counts it as dropped."""
        with self._lock:
            event = self._stamp(event)
            if self._closed:
                self.sender.drop([event], "the client is closed")
                return
            try:
                self._start()
                self._enqueue(self._conceal(event))
            except Exception as error:
                self.sender.drop([event], f"a {event['type']} event is not valid: {error}")

    def commit(self, events: Sequence[Event]) -> dict[str, Any]:
        """Commits all that is queued and then `events`, and returns the last reply."""
        deadline = time.monotonic() + self.timeout + len(events) // _EVENTS_AN_EXTRA_SECOND
        if self._closed:
            raise ServiceError("the client is closed")
        with self._lock:
            prepared = [each for event in events for each in self._conceal(self._stamp(event))]
            # A window of turns that these events closed must arrive even if they do not.
            self._enqueue([event for event in prepared if event["type"] == "fingerprint"])
        lines = [encode(event) for event in prepared if event["type"] != "fingerprint"]
        self._catch_up(self.timeout, through_failures=True)
        while True:
            batch = first_batch(lines, _COMMIT_EVENTS, _COMMIT_BYTES)
            reply = self._commit_by(deadline, batch)
            del lines[: len(batch)]
            if not lines:
                return reply

    def ask(self, path: str) -> dict[str, Any] | None:
        """What `path` holds once all that is queued is scored, or None if that cannot be had."""
        deadline = time.monotonic() + self.timeout
        try:
            self._catch_up(self.timeout, through_failures=False)
            return self._service.get(path, _seconds_until(deadline))
        except ServiceError as error:
            warn("could not read %s: %s", path, error)
            return None

    def check(self, path: str, draft: Event, timeout: float) -> dict[str, Any] | None:
        """The verdict on `draft` once all that is queued has arrived, or None if none comes."""
        if self._private_key:
            warn("checks no summary in private mode, since it sends no prose")
            return None
        deadline = time.monotonic() + timeout
        try:
            self._catch_up(timeout, through_failures=False)
            left = _seconds_until(deadline)
            body = encode({**draft, "deadline_ms": int(left * _CHECK_SHARE * 1000)})
            return self._service.post(path, body, left)
        except ServiceError as error:
            warn("could not check a summary: %s", error)
            return None

    def record_ids(self, records: set[str]) -> list[str]:
        """The ids under which the service knows `records`."""
        fingerprinter = self._fingerprinter
        return list(map(fingerprinter.record_id, records) if fingerprinter else records)

    def close(self) -> None:
        with self._lock, contained("send the last fingerprints"):
            self._closed = True
            if self._fingerprinter:
                self._enqueue(self._fingerprinter.drain())
        self.sender.close(self.timeout)
        atexit.unregister(self.close)
        if self._finalizer:
            self._finalizer.cancel()

    def _stamp(self, event: Event) -> Event:
        # The service orders by time, so a clock that is set back must not show.
        self._latest = max(self._latest, time.time())
        timestamp = datetime.fromtimestamp(self._latest, timezone.utc).isoformat()
        return {**event, "id": event.get("id") or uuid4().hex, "timestamp": timestamp}

    def _conceal(self, event: Event) -> list[Event]:
        return self._fingerprinter.conceal(event) if self._fingerprinter else [event]

    def _enqueue(self, events: Sequence[Event]) -> None:
        for event in events:
            self.sender.put(event)

    def _catch_up(self, timeout: float, *, through_failures: bool) -> None:
        if not self.sender.flush(timeout, through_failures=through_failures):
            raise ServiceError(self.sender.failure or f"no answer within {timeout:g} s")

    def _commit_by(self, deadline: float, lines: list[bytes]) -> dict[str, Any]:
        schedule = pauses()
        while True:
            try:
                return self._service.commit(lines, _seconds_until(deadline))
            except UnavailableError as error:
                pause = max(next(schedule), error.retry_after)
                if time.monotonic() + pause >= deadline:
                    raise
                time.sleep(pause)

    def _start(self) -> None:
        """Waits for the first event, so that a process which only forks workers has no thread."""
        if self._finalizer is None:
            self.sender.start()
            atexit.register(self.close)
            # A worker of multiprocessing runs these at its end, and not those of atexit.
            self._finalizer = Finalize(None, self.close, exitpriority=0)


def _seconds_until(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0.001)


def _reset_all() -> None:
    for channel in _channels:
        channel.reset()


_channels: weakref.WeakSet[Channel] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_all)

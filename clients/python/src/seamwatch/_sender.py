"""The bounded queue, and the thread that empties it in order."""

import json
import threading
import time
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress

from ._gaps import Gaps
from ._http import RefusedError, Service, ServiceError, UnavailableError, pauses
from ._log import warn
from ._wire import Event, encode

_BATCH_EVENTS = 1000
_BATCH_BYTES = 1 << 20
_LINGER_SECONDS = 0.2
_REQUEST_SECONDS = 30
_LAST_WORD_SECONDS = 1
_ROUTINE_TYPES = ("user", "turn", "fingerprint", "forget", "checkpoint")
# The share of the queue that turns may fill. The rest is for pins and compactions, which are rare
# and cannot be done without.
_ROUTINE_SHARE = 0.9


def first_batch(lines: Iterable[bytes], events: int, size: int) -> list[bytes]:
    """The first of `lines`, and as many more as keep within `events` and `size` bytes."""
    batch: list[bytes] = []
    for line in lines:
        size -= len(line)
        if batch and (size < 0 or len(batch) == events):
            break
        batch.append(line)
    return batch


class Sender:
    """A line stays at the head of the queue until the service has taken or refused it."""

    def __init__(self, service: Service, capacity: int) -> None:
        self.dropped = 0
        self.failure: str | None = None
        """Why the latest attempt failed, if it did."""
        self._service = service
        self._capacity = capacity
        self._changed = threading.Condition()
        self._queue: deque[bytes] = deque()
        self._gaps = Gaps()
        self._bytes = 0
        self._settled = 0
        self._failures = 0
        self._hurried = False
        self._closed = False

    def start(self) -> None:
        threading.Thread(target=self._run, name="seamwatch", daemon=True).start()

    def put(self, event: Event) -> None:
        """Queues `event` without blocking, or drops it if there is no room."""
        line = encode(event)
        room = self._capacity * (_ROUTINE_SHARE if event["type"] in _ROUTINE_TYPES else 1)
        with self._changed:
            if not self._closed and self._bytes + len(line) <= room:
                return self._append([*self._gaps.take_before(event), line])
        return self.drop([event], "the queue is full")

    def drop(self, events: Sequence[Event], why: str) -> None:
        # If a gap is refused, one that reported it would be too.
        events = [event for event in events if event["type"] != "gap"]
        with self._changed:
            self.dropped += len(events)
            for event in events:
                self._gaps.add(event)
            self._changed.notify_all()
        if events:
            warn("dropped %d of its events (%d in all): %s", len(events), self.dropped, why)

    def flush(self, timeout: float, *, through_failures: bool) -> bool:
        """Waits until all that was queued before this call has left the queue."""
        deadline = time.monotonic() + timeout
        with self._changed:
            self._append(self._gaps.take_all())
            goal, failures = self._settled + len(self._queue), self._failures
            while self._settled < goal:
                left = deadline - time.monotonic()
                if (
                    left <= 0
                    or self._closed
                    or (self._failures > failures and not through_failures)
                ):
                    return False
                if not self._hurried:
                    self._hurried = True
                    self._changed.notify_all()
                self._changed.wait(left)
        return True

    def close(self, timeout: float) -> None:
        """Flushes, then gives up on whatever is left, and tries once to say so."""
        self.flush(timeout, through_failures=True)
        with self._changed:
            if self._closed:
                return
            self._closed = True
            self._changed.notify_all()
            left = [json.loads(line) for line in self._queue]
            abandoned = [event for event in left if event["type"] != "gap"]
            self.dropped += len(abandoned)
            for event in abandoned:
                self._gaps.add(event)
            gaps = [encode(event) for event in left if event["type"] == "gap"]
            gaps += self._gaps.take_all()
        if abandoned:
            why = self.failure or "the service was too slow"
            warn("closed with %d of its events unsent: %s", len(abandoned), why)
        if gaps:
            with suppress(ServiceError):
                self._service.commit(gaps, min(timeout, _LAST_WORD_SECONDS))

    def _append(self, lines: list[bytes]) -> None:
        if not self._queue:
            self._changed.notify_all()
        self._queue += lines
        self._bytes += sum(map(len, lines))

    def _run(self) -> None:
        while batch := self._next_batch():
            self._deliver(batch)
            with self._changed:
                for _ in batch:
                    self._bytes -= len(self._queue.popleft())
                self._settled += len(batch)
                self._changed.notify_all()

    def _next_batch(self) -> list[bytes]:
        """Empty once the sender is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._gaps or self._closed)
            if len(self._queue) < _BATCH_EVENTS and self._bytes < _BATCH_BYTES:
                self._changed.wait_for(lambda: self._hurried or self._closed, _LINGER_SECONDS)
            self._hurried = False
            self._append(self._gaps.take_all())
            return [] if self._closed else first_batch(self._queue, _BATCH_EVENTS, _BATCH_BYTES)

    def _deliver(self, batch: list[bytes]) -> None:
        """Delivers each line of `batch` that the service will take."""
        parts = [batch]
        while parts:
            part = parts.pop()
            try:
                if part:
                    self._commit(part)
            except RefusedError as refusal:
                faults = [index for index in range(len(part)) if index in refusal.faults]
                if faults:
                    self.drop([json.loads(part[i]) for i in faults], refusal.faults[faults[0]])
                    parts.append([line for i, line in enumerate(part) if i not in refusal.faults])
                elif len(part) == 1:
                    self.drop([json.loads(part[0])], str(refusal))
                else:
                    half = len(part) // 2
                    parts += [part[half:], part[:half]]

    def _commit(self, lines: list[bytes]) -> None:
        """Tries until the service takes or refuses `lines`. Their ids make a repeat harmless."""
        for pause in pauses():
            if self._closed:
                return
            try:
                self._service.commit(lines, _REQUEST_SECONDS)
                self.failure = None
                return
            except RefusedError:
                raise
            except Exception as error:
                self._back_off(error, pause)

    def _back_off(self, error: Exception, pause: float) -> None:
        if not self._closed:
            warn("cannot deliver events, and will keep trying: %s", error)
        least = max(error.retry_after if isinstance(error, UnavailableError) else 0, 0.1)
        with self._changed:
            self.failure = str(error)
            self._failures += 1
            self._hurried = False
            self._changed.notify_all()
            # A flush cuts the pause short, but not below what the service asked for.
            self._changed.wait_for(lambda: self._closed, least)
            self._changed.wait_for(lambda: self._hurried or self._closed, pause - least)

"""The bounded queue, and the thread that empties it in order."""

import threading
import time
from collections import deque
from collections.abc import Iterable

from ._http import RefusedError, Service, UnavailableError, pauses
from ._log import warn

_BATCH_EVENTS = 1000
_BATCH_BYTES = 1 << 20
_LINGER_SECONDS = 0.2
_REQUEST_SECONDS = 30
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
        self._bytes = 0
        self._settled = 0
        self._failures = 0
        self._hurried = False
        self._closed = False

    def start(self) -> None:
        threading.Thread(target=self._run, name="seamwatch", daemon=True).start()

    def put(self, line: bytes, *, routine: bool) -> bool:
        """Queues `line` without blocking. False if there is no room for it."""
        room = self._capacity * (_ROUTINE_SHARE if routine else 1)
        with self._changed:
            if self._closed or self._bytes + len(line) > room:
                return False
            self._queue.append(line)
            self._bytes += len(line)
            if len(self._queue) == 1:
                self._changed.notify_all()
        return True

    def drop(self, count: int, why: str) -> None:
        with self._changed:
            self.dropped += count
        warn("dropped %d of its events (%d in all): %s", count, self.dropped, why)

    def flush(self, timeout: float, *, through_failures: bool) -> bool:
        """Waits until all that was queued before this call has left the queue."""
        deadline = time.monotonic() + timeout
        with self._changed:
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
        """Flushes, then gives up on whatever is left."""
        self.flush(timeout, through_failures=True)
        with self._changed:
            abandoned = 0 if self._closed else len(self._queue)
            self._closed = True
            self.dropped += abandoned
            self._changed.notify_all()
        if abandoned:
            why = self.failure or "the service was too slow"
            warn("closed with %d of its events unsent: %s", abandoned, why)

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
            self._changed.wait_for(lambda: self._queue or self._closed)
            if len(self._queue) < _BATCH_EVENTS and self._bytes < _BATCH_BYTES:
                self._changed.wait_for(lambda: self._hurried or self._closed, _LINGER_SECONDS)
            self._hurried = False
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
                    self.drop(len(faults), refusal.faults[faults[0]])
                    parts.append([line for i, line in enumerate(part) if i not in refusal.faults])
                elif len(part) == 1:
                    self.drop(1, str(refusal))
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

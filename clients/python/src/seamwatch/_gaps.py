"""Keeps count of dropped events, so that the service can be told what it has not seen."""

from uuid import uuid4

from ._wire import Event, encode

_SESSIONS = 100_000


class Gaps:
    """For each session, a `gap` event for the drops not reported yet. It is not thread-safe."""

    def __init__(self) -> None:
        self._open: dict[tuple[str, str], Event] = {}

    def __bool__(self) -> bool:
        return bool(self._open)

    def add(self, dropped: Event) -> None:
        session = (dropped["agent"], dropped["session"])
        if session not in self._open and len(self._open) < _SESSIONS:
            gap = {name: dropped.get(name) for name in ("agent", "session", "timestamp")}
            self._open[session] = {**gap, "type": "gap", "id": uuid4().hex, "events": 0}
        if session in self._open:
            self._open[session]["events"] += 1

    def take_before(self, event: Event) -> list[bytes]:
        """The line for the gap that `event` ends, if its session has one."""
        gap = self._open.pop((event["agent"], event["session"]), None)
        return [encode(gap)] if gap else []

    def take_all(self) -> list[bytes]:
        gaps, self._open = self._open, {}
        return [encode(gap) for gap in gaps.values()]

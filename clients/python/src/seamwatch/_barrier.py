"""Commits the trace of a deletion before the deletion."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterable
from uuid import uuid4

from ._channel import Channel
from ._http import ServiceError
from ._log import contained
from ._reading import Contents, contents_of, reading_of
from ._wire import Event

Size = Callable[[], int | Awaitable[int]]
Ids = Callable[[], Iterable[object] | Awaitable[Iterable[object]]]

# Well within what the service takes in one list.
_LOST_IDS = 100_000
_LOST_CHARACTERS = 2_000_000


class BarrierError(Exception):
    """The service did not acknowledge the forgets, so the body of the `with` did not run."""


class Barrier:
    """What `Session.forgetting` returns, for `with` or `async with`. It yields the receipt."""

    def __init__(
        self,
        channel: Channel,
        envelope: Event,
        records: Iterable[object],
        size: Size | None,
        ids: Ids | None,
        reason: str | None,
        added: int,
    ) -> None:
        if not (read := ids or size):
            raise TypeError("`forgetting` needs `ids` or `size`")
        self._channel = channel
        self._envelope = envelope
        # One id given bare would otherwise be read as its characters.
        records = [records] if isinstance(records, str) else records
        self._records = list(dict.fromkeys(map(str, records)))
        self._read: Ids | Size = read
        self._reason = reason
        self._added = added
        self._before: Contents = 0
        self._receipt = ""

    def __enter__(self) -> str:
        return self._announce(self._measure())

    def __exit__(self, *_: object) -> None:
        # Also after an exception, when only a fresh reading can say what is gone.
        with contained("quote a barrier's receipt"):
            self._confirm(self._measure())

    async def __aenter__(self) -> str:
        return await asyncio.to_thread(self._announce, await self._ameasure())

    async def __aexit__(self, *_: object) -> None:
        with contained("quote a barrier's receipt"):
            await asyncio.to_thread(self._confirm, await self._ameasure())

    def _measure(self) -> Contents:
        found = self._read()
        if isinstance(found, Awaitable):
            if inspect.iscoroutine(found):
                found.close()
            raise TypeError("an asynchronous `ids` or `size` needs `async with`")
        return contents_of(found)

    async def _ameasure(self) -> Contents:
        found = self._read()
        return contents_of(await found if isinstance(found, Awaitable) else found)

    def _announce(self, before: Contents) -> str:
        self._before = before
        records = self._records
        if isinstance(before, set):
            # One that is not there cannot go, and would read as having stayed.
            records = [record for record in records if record in before]
        reading = reading_of(before, self._channel)
        compaction = uuid4().hex
        forget = {"type": "forget", "reason": self._reason, "compaction": compaction}
        events: list[Event] = [
            {**reading, "added": self._added},
            *({**forget, "record": record} for record in records),
            {
                "type": "compaction",
                "id": compaction,
                "records_before": reading["records"],
                "records_after": max(reading["records"] - len(records), 0),
            },
        ]
        try:
            reply = self._channel.commit([{**self._envelope, **event} for event in events])
        except ServiceError as error:
            raise BarrierError(f"the forgets were not acknowledged: {error}") from error
        self._receipt = str(reply.get("receipts", {}).get(compaction) or "")
        if not self._receipt:
            raise BarrierError("the service gave no receipt")
        return self._receipt

    def _confirm(self, after: Contents) -> None:
        reading = {**reading_of(after, self._channel), "receipt": self._receipt}
        if isinstance(after, set) and isinstance(self._before, set):
            reading["added"] = len(after - self._before)
            # A digest names only so many differences, and a body that failed may leave more.
            lost = self._before - after
            if len(lost) <= _LOST_IDS and sum(map(len, lost)) <= _LOST_CHARACTERS:
                reading["lost_ids"] = self._channel.record_ids(lost)
        self._channel.send({**self._envelope, **reading})

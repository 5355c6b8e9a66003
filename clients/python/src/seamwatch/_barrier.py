"""Commits the trace of a deletion before the deletion."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterable
from uuid import uuid4

from ._channel import Channel
from ._http import ServiceError
from ._log import contained
from ._wire import Event

Size = Callable[[], int | Awaitable[int]]


class BarrierError(Exception):
    """The service did not acknowledge the forgets, so the body of the `with` did not run."""


class Barrier:
    """What `Session.forgetting` returns, for `with` or `async with`. It yields the receipt."""

    def __init__(
        self,
        channel: Channel,
        envelope: Event,
        records: Iterable[object],
        size: Size,
        reason: str | None,
        added: int,
    ) -> None:
        self._channel = channel
        self._envelope = envelope
        # One id given bare would otherwise be read as its characters.
        records = [records] if isinstance(records, str) else records
        self._records = list(dict.fromkeys(map(str, records)))
        self._size = size
        self._reason = reason
        self._added = added
        self._receipt = ""

    def __enter__(self) -> str:
        return self._announce(self._measure())

    def __exit__(self, *_: object) -> None:
        # Also after an exception, when only a fresh count can say how much is gone.
        with contained("quote a barrier's receipt"):
            self._confirm(self._measure())

    async def __aenter__(self) -> str:
        return await asyncio.to_thread(self._announce, await self._ameasure())

    async def __aexit__(self, *_: object) -> None:
        with contained("quote a barrier's receipt"):
            self._confirm(await self._ameasure())

    def _measure(self) -> int:
        size = self._size()
        if isinstance(size, Awaitable):
            if inspect.iscoroutine(size):
                size.close()
            raise TypeError("an asynchronous `size` needs `async with`")
        return size

    async def _ameasure(self) -> int:
        size = self._size()
        return await size if isinstance(size, Awaitable) else size

    def _announce(self, before: int) -> str:
        compaction = uuid4().hex
        forget = {"type": "forget", "reason": self._reason, "compaction": compaction}
        events: list[Event] = [
            {"type": "memory", "records": before, "added": self._added},
            *({**forget, "record": record} for record in self._records),
            {
                "type": "compaction",
                "id": compaction,
                "records_before": before,
                "records_after": max(before - len(self._records), 0),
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

    def _confirm(self, after: int) -> None:
        reading = {"type": "memory", "records": after, "receipt": self._receipt}
        self._channel.send({**self._envelope, **reading})

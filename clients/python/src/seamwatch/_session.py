"""What an agent reports about one long run, and what it can ask."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import quote

from ._barrier import Barrier, Size
from ._channel import Channel
from ._log import contained
from ._values import Recommendation, ToolCall, Usage


class Session:
    """One long run of an agent, from `Client.session`.

    Reporting never blocks or raises. An event with an `id` counts once in its session, however
    often it is reported.
    """

    def __init__(
        self,
        channel: Channel,
        agent: str,
        session: str,
        version: str | None,
        parent_session: str | None,
    ) -> None:
        self._channel = channel
        self._envelope = {
            "agent": str(agent),
            "session": str(session),
            "version": version,
            "parent_session": parent_session,
        }

    def __deepcopy__(self, _memo: object) -> "Session":
        """Frameworks copy what holds a session, and the copy reports to the same place."""
        return self

    def user(self, text: str, *, id: str | None = None) -> None:
        """Reports what the user said."""
        self._send("user", text=text, id=id)

    def turn(
        self,
        text: str | None = None,
        *,
        tools: Sequence[ToolCall] | None = None,
        usage: Usage | None = None,
        model: str | None = None,
        id: str | None = None,
    ) -> None:
        """Reports one model response, best once its tool calls have succeeded or failed."""
        self._send("turn", text=text, tools=tools, usage=usage, model=model, id=id)

    def compaction(
        self,
        summary: str | None = None,
        *,
        retained: str | None = None,
        messages_before: int | None = None,
        messages_after: int | None = None,
        tokens_before: int | None = None,
        tokens_after: int | None = None,
        trigger: str | None = None,
        id: str | None = None,
    ) -> None:
        """Reports that the context was cut.

        `summary` is None if it cannot be read. `retained` is what stays in context beside it.
        """
        self._send(
            "compaction",
            summary_text=summary,
            retained_text=retained,
            pre_compaction_message_count=messages_before,
            post_compaction_message_count=messages_after,
            pre_compaction_token_count=tokens_before,
            post_compaction_token_count=tokens_after,
            trigger=trigger,
            id=id,
        )

    def pin(
        self,
        key: str,
        text: str | None = None,
        *,
        rationale: str | None = None,
        forbid: str | None = None,
    ) -> None:
        """Sets a fact or rule that must outlive every compaction, or says that it is back.

        `forbid` is a regular expression that no tool call's name and target may match.
        """
        self._send("pin", key=key, text=text, rationale=rationale, forbid=forbid)

    def unpin(self, key: str) -> None:
        """Retires a pin that no longer holds."""
        self._send("pin", key=key, retired=True)

    def checkpoint(self, ref: str, *, command: str | None = None, restored: bool = False) -> None:
        """Names a state that the agent can go back to with `command`, or has just `restored`."""
        self._send("checkpoint", ref=ref, command=command, restored=restored)

    def memory(self, records: int, *, added: int = 0) -> None:
        """Reports the size of the memory store, and how many it gained since the last reading."""
        self._send("memory", records=records, added=added)

    def end(self) -> None:
        """Reports that the run is over."""
        self._send("session_end")

    def forgetting(
        self, records: Iterable[object], *, size: Size, reason: str | None = None, added: int = 0
    ) -> Barrier:
        """Guards a `with` or `async with` whose body deletes `records`, which are ids.

        Entering commits a forget for each, and raises `BarrierError` if that fails. `size` counts
        the records in the store. It is called before and after the body, each time for a reading
        like that of `memory`; `added` belongs to the first.
        """
        return Barrier(self._channel, self._envelope, records, size, reason, added)

    def recommendation(self) -> Recommendation | None:
        """What to do, given all that was reported. None if the service cannot say."""
        with contained("read a recommendation"):
            if reply := self._ask(""):
                advice = reply["recommendation"]
                return Recommendation(
                    action=advice["action"],
                    reason=advice["reason"],
                    text=advice["text"],
                    checkpoint=advice.get("checkpoint"),
                )
        return None

    async def arecommendation(self) -> Recommendation | None:
        """`recommendation`, without blocking the event loop."""
        return await asyncio.to_thread(self.recommendation)

    def briefing(self) -> str | None:
        """What to put back in the context: empty if nothing, None if the service cannot say."""
        with contained("read a briefing"):
            if reply := self._ask("/briefing"):
                return str(reply["text"])
        return None

    async def abriefing(self) -> str | None:
        """`briefing`, without blocking the event loop."""
        return await asyncio.to_thread(self.briefing)

    def _send(self, kind: str, **fields: object) -> None:
        self._channel.send({"type": kind, **self._envelope, **fields})

    def _ask(self, route: str) -> dict[str, Any] | None:
        agent, session = (quote(str(self._envelope[n]), safe="") for n in ("agent", "session"))
        return self._channel.ask(f"/v1/sessions/{agent}/{session}{route}")

"""What an agent reports about one long run, and what it can ask."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import quote

from ._barrier import Barrier, Ids, Size
from ._channel import Channel
from ._log import contained
from ._reading import contents_of, reading_of
from ._values import Check, Fault, Missing, Recommendation, ToolCall, Usage
from ._wire import from_reply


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
        record: str | None = None,
    ) -> None:
        """Sets a fact or rule that must outlive every compaction, or says that it is back.

        `forbid` is a regular expression that no tool call's name and target may match. `record`
        is the id of the record in the memory store that holds the fact.
        """
        self._send("pin", key=key, text=text, rationale=rationale, forbid=forbid, record=record)

    def unpin(self, key: str) -> None:
        """Retires a pin that no longer holds."""
        self._send("pin", key=key, retired=True)

    def checkpoint(self, ref: str, *, command: str | None = None, restored: bool = False) -> None:
        """Names a state that the agent can go back to with `command`, or has just `restored`."""
        self._send("checkpoint", ref=ref, command=command, restored=restored)

    def memory(self, records: int | Iterable[object], *, added: int = 0) -> None:
        """Reports the ids in the memory store, or only their number.

        `added` is how many records it has gained since the last reading.
        """
        with contained("report a memory reading"):
            reading = reading_of(contents_of(records), self._channel)
            self._channel.send({**reading, **self._envelope, "added": added})

    def end(self) -> None:
        """Reports that the run is over."""
        self._send("session_end")

    def forgetting(
        self,
        records: Iterable[object],
        *,
        ids: Ids | None = None,
        size: Size | None = None,
        reason: str | None = None,
        added: int = 0,
    ) -> Barrier:
        """Guards a `with` or `async with` whose body deletes `records`, which are ids.

        Entering commits a forget for each, and raises `BarrierError` if that fails. `ids` lists
        the records in the store; failing that, `size` counts them, which cannot show that the
        right ones went. It is called before and after the body, each time for a reading like that
        of `memory`; `added` belongs to the first.
        """
        return Barrier(self._channel, self._envelope, records, size, ids, reason, added)

    def check(
        self, summary: str, *, retained: str | None = None, timeout: float | None = None
    ) -> Check | None:
        """Holds a draft summary against all that was reported. None if the service cannot say.

        `retained` is what would stay in context beside it. `timeout` replaces the client's.
        """
        with contained("check a summary"):
            draft = {"summary_text": summary, "retained_text": retained}
            timeout = self._channel.timeout if timeout is None else timeout
            if reply := self._channel.check(self._path("/check"), draft, timeout):
                missing = tuple(from_reply(Missing, each) for each in reply["missing"])
                faults = tuple(from_reply(Fault, each) for each in reply["faults"])
                return from_reply(Check, {**reply, "missing": missing, "faults": faults})
        return None

    async def acheck(
        self, summary: str, *, retained: str | None = None, timeout: float | None = None
    ) -> Check | None:
        """`check`, without blocking the event loop."""
        return await asyncio.to_thread(self.check, summary, retained=retained, timeout=timeout)

    def recommendation(self) -> Recommendation | None:
        """What to do, given all that was reported. None if the service cannot say."""
        with contained("read a recommendation"):
            if reply := self._ask(""):
                return from_reply(Recommendation, reply["recommendation"])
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

    def _child(self, name: str) -> "Session":
        """The session of a sub-agent that this one started."""
        agent, parent = str(self._envelope["agent"]), str(self._envelope["session"])
        return Session(self._channel, agent, f"{parent}/{name}", self._envelope["version"], parent)

    def _ask(self, route: str) -> dict[str, Any] | None:
        return self._channel.ask(self._path(route))

    def _path(self, route: str) -> str:
        agent, session = (quote(str(self._envelope[n]), safe="") for n in ("agent", "session"))
        return f"/v1/sessions/{agent}/{session}{route}"

"""LlamaIndex's two memories, made to report what goes into them and what they let go."""

import asyncio
from collections.abc import Sequence
from typing import Any

from llama_index.core.base.llms.types import ChatMessage, MessageRole, ToolCallBlock
from llama_index.core.memory import BaseMemoryBlock, ChatSummaryMemoryBuffer, Memory
from llama_index.core.storage.chat_store.base_db import MessageStatus
from pydantic import PrivateAttr

from ._arguments import target_of
from ._log import contained
from ._reminder import Reminder
from ._session import Session
from ._values import ToolCall

__all__ = ["SeamwatchMemory", "SeamwatchSummaryBuffer"]

# As many as a verdict takes, so that each boundary is judged on turns of its own.
_TURNS_BETWEEN_BOUNDARIES = 20


class _Reporter:
    """A full memory evicts a few messages every other turn. This gathers them into boundaries."""

    def __init__(self, session: Session, reinject: bool) -> None:
        self.evicted = 0
        self._session = session
        self._reminder = Reminder(session) if reinject else None
        self._turns = _TURNS_BETWEEN_BOUNDARIES

    @property
    def reminder(self) -> str:
        return self._reminder.text if self._reminder else ""

    @property
    def boundary_is_due(self) -> bool:
        return self._turns >= _TURNS_BETWEEN_BOUNDARIES

    def report(self, messages: Sequence[ChatMessage]) -> None:
        with contained("report a LlamaIndex message"):
            for message in messages:
                if message.role == MessageRole.USER:
                    self._session.user(message.content or "")
                elif message.role in (MessageRole.ASSISTANT, MessageRole.MODEL):
                    calls = [block for block in message.blocks if isinstance(block, ToolCallBlock)]
                    tools = [ToolCall(c.tool_name, target_of(c.tool_kwargs)) for c in calls]
                    self._session.turn(message.content, tools=tools)
                    self._turns += 1

    def restate(self, *, every_pin: bool) -> None:
        if self._reminder:
            self._reminder.refresh(every_pin=every_pin)

    def announce(self, retained: Sequence[ChatMessage], held: int, summary: str | None) -> None:
        """`held` counts the messages that the memory has now, of which `summary` is one."""
        self._session.compaction(
            summary,
            retained="\n".join(message.content or "" for message in retained),
            messages_before=held + self.evicted,
            messages_after=held,
            trigger="eviction",
        )
        self.evicted = self._turns = 0


class _Block(BaseMemoryBlock[str]):
    """Hears of each eviction, and puts the reminder in the context."""

    reporter: _Reporter

    async def _aget(self, messages: list[ChatMessage] | None = None, **_keywords: Any) -> str:
        return self.reporter.reminder

    async def _aput(self, messages: list[ChatMessage]) -> None:
        self.reporter.evicted += len(messages)


class SeamwatchMemory(Memory):
    """A `Memory` that reports to a session once `watch` has named one."""

    _reporter: _Reporter | None = PrivateAttr(default=None)

    def watch(self, session: Session, *, reinject: bool = False) -> "SeamwatchMemory":
        """With `reinject`, a memory block restates every pin from the first eviction on."""
        self._reporter = _Reporter(session, reinject)
        others = [block for block in self.memory_blocks if not isinstance(block, _Block)]
        self.memory_blocks = [*others, _Block(name="pins", reporter=self._reporter)]
        return self

    async def aput(self, message: ChatMessage) -> None:
        await self.aput_messages([message])

    async def aput_messages(self, messages: list[ChatMessage]) -> None:
        if not (reporter := self._reporter):
            return await super().aput_messages(messages)
        reporter.report(messages)
        evicted = reporter.evicted
        await super().aput_messages(messages)
        if reporter.evicted > evicted:
            with contained("report a LlamaIndex eviction"):
                await self._after_eviction(reporter)
        return None

    async def _after_eviction(self, reporter: _Reporter) -> None:
        # Every pin, because the service hears of most evictions only some turns later.
        await asyncio.to_thread(reporter.restate, every_pin=True)
        if reporter.boundary_is_due:
            held = await self.aget_all(status=MessageStatus.ACTIVE)
            reporter.announce(await self.aget(), len(held), summary=None)


class SeamwatchSummaryBuffer(ChatSummaryMemoryBuffer):
    """A `ChatSummaryMemoryBuffer` that reports to a session once `watch` has named one."""

    _reporter: _Reporter | None = PrivateAttr(default=None)

    def watch(self, session: Session, *, reinject: bool = False) -> "SeamwatchSummaryBuffer":
        """With `reinject`, a system message restates each pin that a summary has lost."""
        self._reporter = _Reporter(session, reinject)
        return self

    def put(self, message: ChatMessage) -> None:
        super().put(message)
        if self._reporter:
            self._reporter.report([message])

    async def aput(self, message: ChatMessage) -> None:
        await super().aput(message)
        if self._reporter:
            self._reporter.report([message])

    def get(
        self, input: str | None = None, initial_token_count: int = 0, **kwargs: Any
    ) -> list[ChatMessage]:
        if not (reporter := self._reporter):
            return super().get(input, initial_token_count, **kwargs)
        # A copy, because the buffer takes the stored list apart.
        before = list(self.get_all())
        after = super().get(input, initial_token_count, **kwargs)
        if after != before:
            with contained("report a LlamaIndex summary"):
                self._after_cut(reporter, len(before), after)
        return [*_reminder_message(reporter), *after]

    def _after_cut(self, reporter: _Reporter, before: int, after: list[ChatMessage]) -> None:
        reporter.evicted += before - len(after)
        if self.llm is None:
            reporter.restate(every_pin=True)
            if reporter.boundary_is_due:
                reporter.announce([*_reminder_message(reporter), *after], len(after), summary=None)
        else:
            # Summaries are not gathered: any one of them may fail, or lose a pin.
            summary, *kept = after
            retained = [*_reminder_message(reporter), *kept]
            reporter.announce(retained, len(after), summary.content or "")
            reporter.restate(every_pin=False)


def _reminder_message(reporter: _Reporter) -> list[ChatMessage]:
    return [ChatMessage(reporter.reminder, role=MessageRole.SYSTEM)] if reporter.reminder else []

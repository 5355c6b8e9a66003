"""LlamaIndex's two memories, made to report what goes into them and what they let go."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from llama_index.core.base.llms.types import ChatMessage, MessageRole, ToolCallBlock
from llama_index.core.memory import BaseMemoryBlock, ChatSummaryMemoryBuffer, Memory
from llama_index.core.storage.chat_store.base_db import MessageStatus
from pydantic import PrivateAttr

from ._arguments import target_of
from ._llama_prompt import SystemPrompt
from ._log import contained
from ._reminder import reminder
from ._review import FULL_SHARE, Review
from ._session import Session
from ._values import ToolCall

__all__ = ["SeamwatchMemory", "SeamwatchSummaryBuffer"]

# As many as a verdict takes, so that each boundary is judged on turns of its own.
_TURNS_BETWEEN_BOUNDARIES = 20


class _Reporter:
    """A full memory evicts a few messages every other turn. This gathers them into boundaries."""

    def __init__(self, session: Session, reinject: bool) -> None:
        self.session = session
        self.reinject = reinject
        self.evicted = 0
        self.reminder = ""
        self.system_prompt = SystemPrompt()
        self._turns = _TURNS_BETWEEN_BOUNDARIES

    @property
    def boundary_is_due(self) -> bool:
        return self._turns >= _TURNS_BETWEEN_BOUNDARIES

    def report(self, messages: Sequence[ChatMessage]) -> None:
        with contained("report a LlamaIndex message"):
            for message in messages:
                if message.role == MessageRole.USER:
                    self.session.user(message.content or "")
                elif message.role in (MessageRole.ASSISTANT, MessageRole.MODEL):
                    calls = [block for block in message.blocks if isinstance(block, ToolCallBlock)]
                    tools = [ToolCall(c.tool_name, target_of(c.tool_kwargs)) for c in calls]
                    self.session.turn(message.content, tools=tools)
                    self._turns += 1

    def restate(self) -> None:
        """In full, because the service hears of most evictions only some turns later."""
        if self.reinject and (text := reminder(self.session, in_full=True)) is not None:
            self.reminder = text

    def retained(self, messages: Sequence[ChatMessage]) -> str:
        texts = [self.system_prompt.text, *(message.content for message in messages)]
        return "\n".join(filter(None, texts))

    def announce(self, retained: Sequence[ChatMessage], held: int, summary: str | None) -> None:
        """`held` counts the messages that the memory has now, of which `summary` is one."""
        self.session.compaction(
            summary,
            retained=self.retained(retained),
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
        """With `reinject`, a memory block restates the ledger from the first eviction on."""
        self._reporter = _Reporter(session, reinject)
        others = [block for block in self.memory_blocks if not isinstance(block, _Block)]
        self.memory_blocks = [*others, _Block(name="pins", reporter=self._reporter)]
        return self

    async def aget(self, *arguments: Any, **keywords: Any) -> list[ChatMessage]:
        messages = await super().aget(*arguments, **keywords)
        if self._reporter:
            self._reporter.system_prompt.look_out_beside(messages)
        return messages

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
        await asyncio.to_thread(reporter.restate)
        if reporter.boundary_is_due:
            held = await self.aget_all(status=MessageStatus.ACTIVE)
            reporter.announce(await super().aget(), len(held), summary=None)


class SeamwatchSummaryBuffer(ChatSummaryMemoryBuffer):
    """A `ChatSummaryMemoryBuffer` that reports to a session once `watch` has named one."""

    _reporter: _Reporter | None = PrivateAttr(default=None)

    def watch(self, session: Session, *, reinject: bool = False) -> "SeamwatchSummaryBuffer":
        """With `reinject`, each summary is checked and repaired before it is used."""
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
        shorten = partial(super().get, input, initial_token_count, **kwargs)
        after = shorten()
        if after != before and self.llm is not None and reporter.reinject:
            after = self._review(reporter, before, after, shorten)
        if after != before:
            with contained("report a LlamaIndex summary"):
                self._after_cut(reporter, len(before), after)
        messages = [*_reminder_message(reporter), *after]
        reporter.system_prompt.look_out_beside(messages)
        return messages

    def _review(
        self,
        reporter: _Reporter,
        before: list[ChatMessage],
        after: list[ChatMessage],
        shorten: Callable[[], list[ChatMessage]],
    ) -> list[ChatMessage]:
        """Stores and returns the history to go on with."""

        def redraft(feedback: str) -> str:
            prompt = self.summarize_prompt
            self.summarize_prompt = f"{prompt}\n\n{feedback}"
            self.set(list(before))
            try:
                return shorten()[0].content or ""
            finally:
                self.summarize_prompt = prompt
                # A summary that fails leaves the buffer's count as it was.
                self._token_count = 0

        summary, *kept = after
        size = self._token_count_for_messages(before)
        must_cut = self.llm is not None and size > self.llm.metadata.context_window * FULL_SHARE
        review = Review(reporter.session, summary.content or "", reporter.retained(kept), must_cut)
        text = review.run(redraft)
        history = before if text is None else [ChatMessage(text, role=summary.role), *kept]
        self.set(list(history))
        return history

    def _after_cut(self, reporter: _Reporter, before: int, after: list[ChatMessage]) -> None:
        reporter.evicted += before - len(after)
        if self.llm is None:
            reporter.restate()
            if reporter.boundary_is_due:
                reporter.announce([*_reminder_message(reporter), *after], len(after), summary=None)
        else:
            # Summaries are not gathered: any one of them may fail, or lose a pin.
            summary, *kept = after
            reporter.announce(kept, len(after), summary.content or "")


def _reminder_message(reporter: _Reporter) -> list[ChatMessage]:
    return [ChatMessage(reporter.reminder, role=MessageRole.SYSTEM)] if reporter.reminder else []

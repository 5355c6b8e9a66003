"""A summary that a summarizer has written, with the messages on either side of it."""

import copy
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AnyMessage, BaseMessage, HumanMessage
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.runnables import RunnableLambda

from .._review import FULL_SHARE, Review
from .._session import Session

Summarizer = SummarizationMiddleware[Any, Any]

# What LangChain puts before a summary, and what deepagents puts around one.
_FRAMES = (
    re.compile(r"(Here is a summary of the conversation to date:\n\n)(.*)()", re.DOTALL),
    re.compile(r"(.*?<summary>\n)(.*)(\n</summary>)", re.DOTALL),
)


@dataclass
class Cut:
    summary: BaseMessage
    kept: Sequence[BaseMessage]
    messages_before: int
    tokens_before: int

    @classmethod
    def between(cls, before: Sequence[BaseMessage], after: Sequence[BaseMessage]) -> "Cut":
        return cls(after[0], after[1:], len(before), count_tokens_approximately(before))

    @property
    def draft(self) -> str:
        return _unframed(self.summary.text)[1]

    def accept(self, text: str | None) -> bool:
        """Puts the outcome of a review in the message that the framework goes on to store."""
        opening, draft, closing = _unframed(self.summary.text)
        if text is not None and text != draft:
            self.summary.content = opening + text + closing
        return text is not None

    def review(self, session: Session, system_prompt: str, model: BaseChatModel) -> Review:
        window = (model.profile or {}).get("max_input_tokens")
        tokens = self.tokens_before + count_tokens_approximately([system_prompt])
        must_cut = window is not None and tokens > window * FULL_SHARE
        return Review(session, self.draft, self._retained(system_prompt), must_cut)

    def report(self, session: Session, system_prompt: str, trigger: str = "auto") -> None:
        session.compaction(
            self.draft,
            retained=self._retained(system_prompt),
            messages_before=self.messages_before or None,
            messages_after=1 + len(self.kept),
            tokens_before=self.tokens_before or None,
            tokens_after=count_tokens_approximately([self.summary, *self.kept]),
            trigger=trigger,
            id=self.summary.id,
        )

    def _retained(self, system_prompt: str) -> str:
        return "\n".join(filter(None, [system_prompt, *(message.text for message in self.kept)]))


def with_feedback(summarizer: Summarizer, feedback: str) -> Summarizer:
    """A copy that is told what was wrong, since other threads may be using the original."""
    told = copy.copy(summarizer)
    told.summary_prompt += "\n\n" + feedback.replace("{", "{{").replace("}", "}}")

    def followed(messages: list[AnyMessage]) -> list[AnyMessage]:
        return [*messages, HumanMessage(feedback)]

    # A function in place of a model is given messages, and no prompt.
    if summarizer.summarizer is not None:
        told.summarizer = RunnableLambda(followed) | summarizer.summarizer
    return told


def _unframed(text: str) -> tuple[str, str, str]:
    found = next(filter(None, (frame.fullmatch(text) for frame in _FRAMES)), None)
    return (found[1], found[2], found[3]) if found else ("", text, "")

"""Learns the system prompt that goes with a LlamaIndex memory, which is never shown it."""

import weakref
from collections.abc import Sequence
from typing import Any

from llama_index.core.base.llms.types import ChatMessage, MessageRole
from llama_index.core.instrumentation.event_handlers import BaseEventHandler
from llama_index.core.instrumentation.events.llm import LLMChatStartEvent
from llama_index_instrumentation import get_dispatcher

from ._log import contained


class SystemPrompt:
    """The system messages of the latest request that held the memory's own message objects."""

    def __init__(self) -> None:
        self.text = ""
        self._given: Sequence[ChatMessage] = ()

    def look_out_beside(self, messages: Sequence[ChatMessage]) -> None:
        # Holding the messages keeps other objects from taking their ids.
        if self._given:
            _by_last_message.pop(id(self._given[-1]), None)
        self._given = tuple(messages)
        if messages:
            _by_last_message[id(messages[-1])] = self

    def take_from(self, request: Sequence[ChatMessage]) -> None:
        own = set(map(id, self._given))
        others = [m for m in request if m.role == MessageRole.SYSTEM and id(m) not in own]
        self.text = "\n".join(message.content or "" for message in others)


class _Listener(BaseEventHandler):
    def handle(self, event: Any, **_keywords: Any) -> None:
        if isinstance(event, LLMChatStartEvent):
            with contained("read a system prompt"):
                for message in event.messages:
                    if prompt := _by_last_message.get(id(message)):
                        prompt.take_from(event.messages)


_by_last_message: weakref.WeakValueDictionary[int, SystemPrompt] = weakref.WeakValueDictionary()
get_dispatcher().add_event_handler(_Listener())

"""Reports runs of the OpenAI Agents SDK, and their compactions."""

import asyncio
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from agents import Agent, ModelResponse, RunContextWrapper, RunHooks, Tool, TResponseInputItem
from agents.tool_context import ToolContext

from ._arguments import target_of
from ._log import contained
from ._reminder import reminder
from ._session import Session
from ._values import ToolCall, Usage

__all__ = ["SeamwatchHooks"]

# The SDK keeps no flag for a failed call. This opens what it tells the model by default.
_TOOL_ERROR = "An error occurred while running the tool"

_Item = Mapping[str, Any]


@dataclass
class _Turn:
    """A response that waits for the results of its calls."""

    text: str
    usage: Usage
    model: str | None
    calls: dict[str, ToolCall]
    running: set[str]


class SeamwatchHooks(RunHooks[Any]):
    """Pass as `hooks` to each run of one conversation.

    With `reinject`, each request after a compaction has the ledger put back behind that.
    """

    def __init__(self, session: Session, *, reinject: bool = False) -> None:
        self._session = session
        self._reinject = reinject
        self._reminder: str | None = None
        """None until it has been asked for, after the latest compaction."""
        self._system_prompt: str | None = None
        self._turn: _Turn | None = None
        self._compaction: str | None = None
        self._items: int | None = None
        """The length of the conversation, with the latest response and its results."""

    async def on_llm_start(
        self,
        context: RunContextWrapper[Any],
        agent: Agent[Any],
        system_prompt: str | None,
        input_items: list[TResponseInputItem],
    ) -> None:
        with contained("report an Agents SDK request"):
            self._finish_turn()
            items: Sequence[_Item] = input_items
            self._system_prompt = system_prompt
            self._report_compaction(items)
            said = list(takewhile(lambda item: item.get("role") == "user", reversed(items)))
            for item in reversed(said):
                self._session.user(_text(item))
            self._items = len(items)
            if self._reinject:
                await self._remind(input_items)

    async def on_llm_end(
        self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse
    ) -> None:
        with contained("report an Agents SDK response"):
            items = [item.model_dump(warnings=False) for item in response.output]
            # The API can also compact in the course of a response.
            self._report_compaction(items, whole_context=False)
            calls = [item for item in items if item["type"].endswith("_call")]
            self._turn = _Turn(
                text="\n".join(_text(item) for item in items if item["type"] == "message"),
                usage=_usage(response),
                model=agent.model if isinstance(agent.model, str) else None,
                calls={call.get("call_id") or call["id"]: _tool_call(call) for call in calls},
                running={call["call_id"] for call in calls if call["type"] == "function_call"},
            )
            self._items = (self._items or 0) + len(items) + len(self._turn.running)
            if not self._turn.running:
                self._finish_turn()

    async def on_tool_end(
        self, context: RunContextWrapper[Any], agent: Agent[Any], tool: Tool, result: object
    ) -> None:
        turn = self._turn
        if not (turn and isinstance(context, ToolContext) and context.tool_call_id in turn.running):
            return
        call = context.tool_call_id
        turn.running.remove(call)
        if isinstance(result, str) and result.startswith(_TOOL_ERROR):
            turn.calls[call] = replace(turn.calls[call], error=True)
        if not turn.running:
            self._finish_turn()

    async def on_agent_end(
        self, context: RunContextWrapper[Any], agent: Agent[Any], output: Any
    ) -> None:
        self._finish_turn()

    def _finish_turn(self) -> None:
        turn, self._turn = self._turn, None
        if turn:
            tools = list(turn.calls.values())
            self._session.turn(turn.text, tools=tools, usage=turn.usage, model=turn.model)

    async def _remind(self, request: list[TResponseInputItem]) -> None:
        """The list is the request's own, so the stored history stays as it is."""
        if not (end := _end_of_compaction(request)):
            return
        if self._reminder is None:
            # In full, since nobody can read what an encrypted summary keeps.
            self._reminder = await asyncio.to_thread(reminder, self._session, in_full=True) or ""
        if self._reminder:
            request.insert(end, {"role": "user", "content": self._reminder})

    def _report_compaction(self, items: Sequence[_Item], *, whole_context: bool = True) -> None:
        """The SDK has no hook for a compaction, so a new encrypted item is the only sign of one."""
        if not (end := _end_of_compaction(items)):
            return
        kept = items[:end]
        # The same in every process, so the service counts it once.
        identity = hashlib.sha256(kept[-1]["encrypted_content"].encode()).hexdigest()[:32]
        if identity == self._compaction:
            return
        self._compaction = identity
        self._reminder = None
        if whole_context:
            self._session.compaction(
                retained="\n".join(filter(None, [self._system_prompt, *map(_text, kept)])),
                messages_before=self._items,
                messages_after=len(kept),
                id=identity,
            )
        else:
            self._session.compaction(retained=self._system_prompt, trigger="auto", id=identity)


def _end_of_compaction(items: Sequence[_Item]) -> int:
    """The place after the last compaction item, or 0."""
    ends = (end for end, item in enumerate(items, 1) if item.get("type") == "compaction")
    return max(ends, default=0)


def _text(item: _Item) -> str:
    content = item.get("content") or ""
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or part.get("refusal") or "" for part in content)


def _tool_call(item: _Item) -> ToolCall:
    """A function call has a name and arguments; a hosted tool has only its type and an action."""
    name = item.get("name") or item["type"].removesuffix("_call")
    arguments = item.get("arguments") or item.get("input") or item.get("action")
    return ToolCall(name, target_of(arguments), error=item.get("status") == "failed")


def _usage(response: ModelResponse) -> Usage:
    usage = response.usage
    read = usage.input_tokens_details.cached_tokens or 0
    written = getattr(usage.input_tokens_details, "cache_write_tokens", None) or 0
    return Usage(
        input_tokens=max(usage.input_tokens - read - written, 0),
        cache_read_tokens=read,
        cache_write_tokens=written,
        output_tokens=usage.output_tokens,
    )

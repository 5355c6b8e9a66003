"""Reports a LangChain agent that compacts with `SummarizationMiddleware`."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, SummarizationMiddleware
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.messages.utils import count_tokens_approximately
from langgraph.runtime import Runtime

from ._arguments import target_of
from ._log import contained
from ._reminder import Reminder
from ._session import Session
from ._values import ToolCall, Usage

__all__ = ["SeamwatchMiddleware"]

_SUMMARY_PREAMBLE = "Here is a summary of the conversation to date:\n\n"

_Update = dict[str, Any] | None


class SeamwatchMiddleware(AgentMiddleware[AgentState[Any], Any]):
    """Takes the place of `summarizer` in an agent's middleware, and runs it.

    `session` may be a function from a thread id to a session, for an agent that serves many
    threads. With `reinject`, the pins that a summary loses are added to it.
    """

    def __init__(
        self,
        summarizer: SummarizationMiddleware[Any, Any],
        session: Session | Callable[[str], Session],
        *,
        reinject: bool = False,
    ) -> None:
        super().__init__()
        self._summarizer = summarizer
        self._session = session
        self._reinject = reinject

    def before_model(self, state: AgentState[Any], runtime: Runtime[Any]) -> _Update:
        self._report_step(state["messages"], runtime)
        update = self._summarizer.before_model(state, runtime)
        if update:
            self._report_summary(state["messages"], update, runtime)
        return update

    async def abefore_model(self, state: AgentState[Any], runtime: Runtime[Any]) -> _Update:
        self._report_step(state["messages"], runtime)
        update = await self._summarizer.abefore_model(state, runtime)
        if update:
            await asyncio.to_thread(self._report_summary, state["messages"], update, runtime)
        return update

    def after_model(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        with contained("report a LangChain response"):
            response = state["messages"][-1]
            # One that calls tools waits for their results.
            if isinstance(response, AIMessage) and not response.tool_calls:
                _report_turn(self._session_of(runtime), response, ())

    def after_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        self._report_step(state["messages"], runtime)

    def _session_of(self, runtime: Runtime[Any]) -> Session:
        if isinstance(self._session, Session):
            return self._session
        thread = runtime.execution_info and runtime.execution_info.thread_id
        if not thread:
            raise ValueError("the run has no thread_id to choose a session by")
        return self._session(str(thread))

    def _report_step(self, messages: Sequence[BaseMessage], runtime: Runtime[Any]) -> None:
        """Reports the latest response if it called tools, and what the user has said since."""
        with contained("report a LangChain step"):
            session = self._session_of(runtime)
            responses = [i for i, message in enumerate(messages) if isinstance(message, AIMessage)]
            step = messages[max(responses, default=0) :]
            for message in step:
                if isinstance(message, AIMessage) and message.tool_calls:
                    _report_turn(session, message, step)
                elif isinstance(message, HumanMessage) and not _is_summary(message):
                    session.user(message.text, id=message.id)

    def _report_summary(
        self, before: Sequence[BaseMessage], update: dict[str, Any], runtime: Runtime[Any]
    ) -> None:
        with contained("report a LangChain summary"):
            session = self._session_of(runtime)
            _removal, summary, *kept = update["messages"]
            session.compaction(
                summary.text.removeprefix(_SUMMARY_PREAMBLE),
                retained="\n".join(message.text for message in kept),
                messages_before=len(before),
                messages_after=1 + len(kept),
                tokens_before=count_tokens_approximately(before),
                tokens_after=count_tokens_approximately([summary, *kept]),
                trigger="auto",
            )
            if self._reinject:
                reminder = Reminder(session)
                reminder.refresh()
                if reminder.text:
                    summary.content = f"{summary.text}\n\n{reminder.text}"


def _is_summary(message: BaseMessage) -> bool:
    return message.additional_kwargs.get("lc_source") == "summarization"


def _report_turn(session: Session, response: AIMessage, step: Sequence[BaseMessage]) -> None:
    results = {m.tool_call_id: m for m in step if isinstance(m, ToolMessage)}
    tools = []
    for call in response.tool_calls:
        result = results.get(call["id"] or "")
        tools.append(
            ToolCall(
                call["name"],
                target_of(call["args"]),
                error=result is not None and result.status == "error",
                output_tokens=count_tokens_approximately([result]) if result else None,
            )
        )
    model = response.response_metadata.get("model_name")
    session.turn(response.text, tools=tools, usage=_usage(response), model=model, id=response.id)


def _usage(response: AIMessage) -> Usage | None:
    if not (usage := response.usage_metadata):
        return None
    details = usage.get("input_token_details", {})
    read, written = details.get("cache_read") or 0, details.get("cache_creation") or 0
    return Usage(
        input_tokens=max(usage["input_tokens"] - read - written, 0),
        cache_read_tokens=read,
        cache_write_tokens=written,
        output_tokens=usage["output_tokens"],
    )

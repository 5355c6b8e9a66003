"""LangChain's messages, as events."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.messages.utils import count_tokens_approximately

from .._arguments import target_of
from .._session import Session
from .._values import ToolCall, Usage

_REMINDER_SOURCE = "seamwatch"


def is_summary(message: BaseMessage) -> bool:
    return message.additional_kwargs.get("lc_source") == "summarization"


def is_reminder(message: BaseMessage) -> bool:
    return message.additional_kwargs.get("lc_source") == _REMINDER_SOURCE


def reminder_message(text: str) -> HumanMessage:
    return HumanMessage(text, additional_kwargs={"lc_source": _REMINDER_SOURCE})


def latest_step(messages: Sequence[BaseMessage]) -> Sequence[BaseMessage]:
    """The latest response and all since. Before the first, every message."""
    responses = (i for i in reversed(range(len(messages))) if isinstance(messages[i], AIMessage))
    return messages[next(responses, 0) :]


def provider_summary(message: BaseMessage) -> str | None:
    """The text of Anthropic's `compaction` block. The API ignores a block that has none."""
    blocks = [block for block in message.content if isinstance(block, dict)]
    # LangChain's own format wraps a block that it has no type for.
    blocks = [b["value"] if b.get("type") == "non_standard" else b for b in blocks]
    summaries = [block.get("content") for block in blocks if block.get("type") == "compaction"]
    return next((summary for summary in reversed(summaries) if summary is not None), None)


def report_step(session: Session, messages: Sequence[BaseMessage]) -> None:
    """Reports the latest response if it called tools, and what the user has said since."""
    step = latest_step(messages)
    for message in step:
        if isinstance(message, AIMessage) and message.tool_calls:
            report_turn(session, message, step)
        elif isinstance(message, HumanMessage) and not (
            is_summary(message) or is_reminder(message)
        ):
            session.user(message.text, id=message.id)


def report_turn(session: Session, response: AIMessage, step: Sequence[BaseMessage]) -> None:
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
    details: dict[str, Any] = {**usage.get("input_token_details", {})}

    def total(*endings: str) -> int:
        return sum(count or 0 for name, count in details.items() if name.endswith(endings))

    # OpenAI's service tiers put their name in front, as in `priority_cache_read`.
    read = total("cache_read")
    # Anthropic's writes come by lifetime, and their total is then either zeroed or repeated.
    lasting = total("ephemeral_1h_input_tokens")
    written = max(total("cache_creation"), total("ephemeral_5m_input_tokens") + lasting)
    return Usage(
        input_tokens=max(usage["input_tokens"] - read - written, 0),
        cache_read_tokens=read,
        cache_write_tokens=written,
        cache_write_1h_tokens=lasting or None,
        output_tokens=usage["output_tokens"],
    )

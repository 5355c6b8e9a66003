"""The values that callers pass to a session and get back from it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ToolCall:
    """One call of a tool. `target` is what it acted on: a path, a command or a query."""

    name: str
    target: str = ""
    kind: Literal["read", "write", "run", "other"] | None = None
    error: bool = False
    output_tokens: int | None = None


@dataclass(frozen=True, kw_only=True)
class Usage:
    """The tokens of one response. `input_tokens` leaves out those read from or put in the cache."""

    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cache_write_1h_tokens: int | None = None
    """The part of `cache_write_tokens` that is kept for an hour."""
    output_tokens: int = 0


@dataclass(frozen=True, kw_only=True)
class Recommendation:
    """What to do next. `reason` is for a person; `text` is ready for the agent's context."""

    action: Literal["none", "investigate", "reinject", "rollback", "restart"]
    reason: str
    text: str
    checkpoint: str | None


@dataclass(frozen=True, kw_only=True)
class Missing:
    """Something that a draft does not surely keep. `restored` if the repaired draft has it."""

    kind: str
    text: str
    why: str
    restored: bool


@dataclass(frozen=True, kw_only=True)
class Fault:
    """A reason to reject a draft."""

    kind: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Check:
    """The verdict on a draft summary. Unless it is rejected, `summary_text` is the text to use."""

    outcome: Literal["pass", "repair", "reject"]
    summary_text: str
    missing: tuple[Missing, ...]
    faults: tuple[Fault, ...]
    feedback: str
    """To add to the summariser's prompt for another try."""
    timed_out: bool
    """The verdict rests on what the service knew by the deadline."""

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
    output_tokens: int = 0


@dataclass(frozen=True, kw_only=True)
class Recommendation:
    """What to do next. `reason` is for a person; `text` is ready for the agent's context."""

    action: Literal["none", "investigate", "reinject", "rollback", "restart"]
    reason: str
    text: str
    checkpoint: str | None

"""Reports an agent's turns and compactions to a seamwatch service.

Adapters for agent frameworks are in `seamwatch.langchain`, `seamwatch.llama_index` and
`seamwatch.openai_agents`.
"""

from ._barrier import Barrier, BarrierError
from ._client import Client
from ._session import Session
from ._values import Check, Fault, Missing, Recommendation, ToolCall, Usage

__all__ = [
    "Barrier",
    "BarrierError",
    "Check",
    "Client",
    "Fault",
    "Missing",
    "Recommendation",
    "Session",
    "ToolCall",
    "Usage",
]

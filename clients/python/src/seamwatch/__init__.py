"""Reports an agent's turns and compactions to a seamwatch service.

Adapters for agent frameworks are in `seamwatch.langchain`, `seamwatch.llama_index` and
`seamwatch.openai_agents`.
"""

from ._barrier import Barrier, BarrierError
from ._client import Client
from ._session import Session
from ._values import Recommendation, ToolCall, Usage

__all__ = ["Barrier", "BarrierError", "Client", "Recommendation", "Session", "ToolCall", "Usage"]

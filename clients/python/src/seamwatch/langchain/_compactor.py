"""What the middleware asks of each kind of summarizer."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from langchain.agents.middleware import AgentState, ModelRequest
from langgraph.runtime import Runtime

from .._log import contained
from .._session import Session
from ._cut import Cut

Update = dict[str, Any] | None
Request = ModelRequest[Any]
Handler = Callable[[Request], Any]
AsyncHandler = Callable[[Request], Awaitable[Any]]


@dataclass
class Run:
    """What is known of one conversation."""

    session: Session | None
    """None if it could not be chosen. The agent then runs unwatched."""
    system_prompt: str
    reinject: bool

    def report(self, cut: Cut, trigger: str = "auto") -> None:
        if self.session:
            with contained("report a LangChain summary"):
                cut.report(self.session, self.system_prompt, trigger)


class Compactor:
    """Serves an agent with no summarizer as it is."""

    def before_model(self, state: AgentState[Any], runtime: Runtime[Any], run: Run) -> Update:
        return None

    async def abefore_model(
        self, state: AgentState[Any], runtime: Runtime[Any], run: Run
    ) -> Update:
        return None

    def call(self, request: Request, handler: Handler, run: Run) -> Any:
        return handler(request)

    async def acall(self, request: Request, handler: AsyncHandler, run: Run) -> Any:
        return await handler(request)

    def cut_on_request(self, state: AgentState[Any]) -> Cut | None:
        """The cut that the agent has just made with a tool, if any."""
        return None

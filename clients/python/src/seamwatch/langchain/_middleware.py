"""The hooks of an agent, from which its steps are reported and its summarizer is run."""

import asyncio
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, SummarizationMiddleware
from langchain_core.messages import AIMessage
from langgraph.config import get_config
from langgraph.runtime import Runtime

from .._log import contained
from .._reminder import reminder
from .._session import Session
from ._compactor import AsyncHandler, Compactor, Handler, Request, Run, Update
from ._deepagents import DeepAgentsCompactor
from ._langchain import LangChainCompactor
from ._messages import (
    is_reminder,
    latest_step,
    provider_summary,
    reminder_message,
    report_step,
    report_turn,
)

_PROMPTS_REMEMBERED = 1000
_prompts_lock = threading.Lock()

_Middleware = AgentMiddleware[Any, Any]


class SeamwatchMiddleware(AgentMiddleware[AgentState[Any], Any]):
    """Takes the place of `summarizer` in an agent's middleware, and runs it.

    `summarizer` is LangChain's or deepagents' `SummarizationMiddleware`, or None if the provider
    compacts. `session` may be a function from a thread id to a session, for an agent that serves
    many threads. With `reinject`, each summary is checked and repaired before it is used.

    Raises:
        TypeError: `summarizer` is of another kind, which would not be run rightly.
    """

    def __init__(
        self,
        summarizer: _Middleware | None,
        session: Session | Callable[[str], Session],
        *,
        reinject: bool = False,
    ) -> None:
        super().__init__()
        self._summarizer = summarizer
        self._compactor = _compactor_for(summarizer)
        self._session = session
        self._reinject = reinject
        self._serves_main_agent = False
        self._system_prompts: OrderedDict[str, str] = OrderedDict()
        if summarizer:
            self.state_schema = summarizer.state_schema

    @property
    def name(self) -> str:
        """deepagents adds a summarizer of its own, unless it is given one of the same name."""
        return self._summarizer.name if self._summarizer else super().name

    def before_model(self, state: AgentState[Any], runtime: Runtime[Any]) -> Update:
        run = self._run(runtime)
        was_cut = self._report_step(state, run)
        update = self._compactor.before_model(state, runtime, run)
        return update or (_remind(run) if was_cut else None)

    async def abefore_model(self, state: AgentState[Any], runtime: Runtime[Any]) -> Update:
        run = self._run(runtime)
        was_cut = self._report_step(state, run)
        update = await self._compactor.abefore_model(state, runtime, run)
        return update or (await asyncio.to_thread(_remind, run) if was_cut else None)

    def wrap_model_call(self, request: Request, handler: Handler) -> Any:
        self._remember_system_prompt(request)
        return self._compactor.call(request, handler, self._run(request.runtime))

    async def awrap_model_call(self, request: Request, handler: AsyncHandler) -> Any:
        self._remember_system_prompt(request)
        return await self._compactor.acall(request, handler, self._run(request.runtime))

    def after_model(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        run = self._run(runtime)
        with contained("report a LangChain response"):
            response = latest_step(state["messages"])[0]
            if not (run.session and isinstance(response, AIMessage)):
                return
            if (summary := provider_summary(response)) is not None:
                identity = response.id and f"{response.id}:compaction"
                retained = run.system_prompt or None
                run.session.compaction(summary, retained=retained, trigger="auto", id=identity)
            # One that calls tools waits for their results.
            if not response.tool_calls:
                report_turn(run.session, response, ())

    def after_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        if session := self._run(runtime).session:
            with contained("report a LangChain step"):
                report_step(session, state["messages"])

    def _report_step(self, state: AgentState[Any], run: Run) -> bool:
        """Returns whether the step made a cut that could not be checked, and has no reminder."""
        with contained("report a LangChain step"):
            step = latest_step(state["messages"])
            if not (run.session and step):
                return False
            report_step(run.session, step)
            if any(map(is_reminder, step)):
                return False
            if cut := self._compactor.cut_on_request(state):
                run.report(cut, trigger="manual")
            return cut is not None or provider_summary(step[0]) is not None
        return False

    def _run(self, runtime: Runtime[Any]) -> Run:
        system_prompt = self._system_prompts.get(_conversation(runtime), "")
        with contained("choose a session"):
            return Run(self._session_of(runtime), system_prompt, self._reinject)
        return Run(None, system_prompt, self._reinject)

    def _session_of(self, runtime: Runtime[Any]) -> Session:
        session = self._session
        if not isinstance(session, Session):
            thread = runtime.execution_info and runtime.execution_info.thread_id
            if not thread:
                raise ValueError("the run has no thread_id to choose a session by")
            session = session(str(thread))
        is_subagent = get_config().get("configurable", {}).get("ls_agent_type") == "subagent"
        self._serves_main_agent |= not is_subagent
        # deepagents hands an agent's middleware on to its sub-agents, each with its own context.
        if is_subagent and self._serves_main_agent:
            return session._child(_task(runtime).rpartition(":")[2])
        return session

    def _remember_system_prompt(self, request: Request) -> None:
        """Only a request shows it, and a summary is checked before the request is made."""
        with contained("read a system prompt"), _prompts_lock:
            # deepagents adds its memory files to the prompt later on.
            memory: Any = request.state.get("memory_contents") or {}
            parts = [request.system_prompt, *memory.values()]
            conversation = _conversation(request.runtime)
            self._system_prompts[conversation] = "\n".join(filter(None, parts))
            self._system_prompts.move_to_end(conversation)
            if len(self._system_prompts) > _PROMPTS_REMEMBERED:
                self._system_prompts.popitem(last=False)


def _compactor_for(summarizer: _Middleware | None) -> Compactor:
    if summarizer is None:
        return Compactor()
    hooks = _hooks_of(summarizer)
    if isinstance(summarizer, SummarizationMiddleware) and hooks == {"before_model"}:
        return LangChainCompactor(summarizer)
    if hasattr(summarizer, "_lc_helper") and hooks == {"wrap_model_call"}:
        return DeepAgentsCompactor(summarizer)
    raise TypeError(
        "the summarizer must be LangChain's or deepagents' SummarizationMiddleware, with no hooks "
        f"added, but {type(summarizer).__name__} has {sorted(hooks)}"
    )


def _hooks_of(middleware: _Middleware) -> set[str]:
    def is_overridden(name: str) -> bool:
        return getattr(type(middleware), name, None) is not getattr(AgentMiddleware, name)

    hooks = ("before_agent", "before_model", "after_model", "after_agent")
    hooks_that_wrap = ("wrap_model_call", "wrap_tool_call")
    return {h for h in (*hooks, *hooks_that_wrap) if is_overridden(h) or is_overridden(f"a{h}")}


def _remind(run: Run) -> Update:
    """A new message, since a provider may refuse a history whose earlier part has changed."""
    text = run.session and run.reinject and reminder(run.session, in_full=False)
    return {"messages": [reminder_message(text)]} if text else None


def _task(runtime: Runtime[Any]) -> str:
    """The step of an outer graph within which the agent runs. Empty if there is none."""
    return runtime.execution_info.checkpoint_ns.rpartition("|")[0] if runtime.execution_info else ""


def _conversation(runtime: Runtime[Any]) -> str:
    return f"{runtime.execution_info and runtime.execution_info.thread_id}|{_task(runtime)}"

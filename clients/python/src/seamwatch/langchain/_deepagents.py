"""deepagents' summarizer, which leaves the state's messages and shortens each request."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from langchain.agents.middleware import AgentState
from langchain_core.messages import AnyMessage, BaseMessage

from ._compactor import AsyncHandler, Compactor, Handler, Request, Run
from ._cut import Cut, Summarizer, with_feedback
from ._messages import is_summary, latest_step

_EVENT = "_summarization_event"


class _RejectedError(Exception):
    """Leaves deepagents' summarizer before it can store its summary."""


class DeepAgentsCompactor(Compactor):
    def __init__(self, summarizer: Any) -> None:
        self._summarizer = summarizer
        self._writer: Summarizer = summarizer._lc_helper
        self._history_of = summarizer._get_effective_messages

    def call(self, request: Request, handler: Handler, run: Run) -> Any:
        history = self._history_of(request)
        cut: Cut | None = None

        def guard(shortened: Request) -> Any:
            nonlocal cut
            if not cut and (cut := _new_cut(history, shortened)) and run.session and run.reinject:
                review = cut.review(run.session, run.system_prompt, request.model)
                redraft = partial(self._redraft, history[: len(history) - len(cut.kept)])
                if not cut.accept(review.run(redraft)):
                    raise _RejectedError
            return handler(shortened)

        try:
            response = self._summarizer.wrap_model_call(request, guard)
        except _RejectedError:
            return handler(request.override(messages=history))
        if cut:
            run.report(cut)
        return response

    async def acall(self, request: Request, handler: AsyncHandler, run: Run) -> Any:
        history = self._history_of(request)
        cut: Cut | None = None

        async def guard(shortened: Request) -> Any:
            nonlocal cut
            if not cut and (cut := _new_cut(history, shortened)) and run.session and run.reinject:
                review = cut.review(run.session, run.system_prompt, request.model)
                redraft = partial(self._aredraft, history[: len(history) - len(cut.kept)])
                if not cut.accept(await review.arun(redraft)):
                    raise _RejectedError
            return await handler(shortened)

        try:
            response = await self._summarizer.awrap_model_call(request, guard)
        except _RejectedError:
            return await handler(request.override(messages=history))
        if cut:
            run.report(cut)
        return response

    def cut_on_request(self, state: AgentState[Any]) -> Cut | None:
        event: Any = state.get(_EVENT)
        messages = state["messages"]
        after_response = len(messages) - len(latest_step(messages)) + 1
        # An automatic cut is made before a response, and this one by a tool that it called.
        if not event or event.get("created_at_index") != after_response:
            return None
        return Cut(event["summary_message"], messages[event["cutoff_index"] :], 0, 0)

    def _redraft(self, dropped: list[AnyMessage], feedback: str) -> str:
        return with_feedback(self._writer, feedback)._create_summary(dropped)

    async def _aredraft(self, dropped: list[AnyMessage], feedback: str) -> str:
        return await with_feedback(self._writer, feedback)._acreate_summary(dropped)


def _new_cut(history: Sequence[BaseMessage], shortened: Request) -> Cut | None:
    after = shortened.messages
    is_new = after and is_summary(after[0]) and after[0] is not history[0]
    return Cut.between(history, after) if is_new else None

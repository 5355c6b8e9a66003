"""LangChain's summarizer, which replaces the state's messages before the model is called."""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from langchain.agents.middleware import AgentState
from langchain_core.messages import AIMessage, BaseMessage
from langgraph.runtime import Runtime

from .._log import contained
from ._compactor import AsyncHandler, Compactor, Handler, Request, Run, Update
from ._cut import Cut, Summarizer, with_feedback

_SIZES = "seamwatch_sizes"


class LangChainCompactor(Compactor):
    def __init__(self, summarizer: Summarizer) -> None:
        self._summarizer = summarizer

    def before_model(self, state: AgentState[Any], runtime: Runtime[Any], run: Run) -> Update:
        update = self._summarizer.before_model(state, runtime)
        cut = _cut_in(update, state)
        if not (cut and run.session and run.reinject):
            return update

        def redraft(feedback: str) -> str:
            again = with_feedback(self._summarizer, feedback).before_model(state, runtime)
            return (_cut_in(again, state) or cut).draft

        text = cut.review(run.session, run.system_prompt, self._summarizer.model).run(redraft)
        return update if cut.accept(text) else None

    async def abefore_model(
        self, state: AgentState[Any], runtime: Runtime[Any], run: Run
    ) -> Update:
        update = await self._summarizer.abefore_model(state, runtime)
        cut = _cut_in(update, state)
        if not (cut and run.session and run.reinject):
            return update

        async def redraft(feedback: str) -> str:
            again = await with_feedback(self._summarizer, feedback).abefore_model(state, runtime)
            return (_cut_in(again, state) or cut).draft

        review = cut.review(run.session, run.system_prompt, self._summarizer.model)
        return update if cut.accept(await review.arun(redraft)) else None

    def call(self, request: Request, handler: Handler, run: Run) -> Any:
        _report_fresh_summary(request.state["messages"], run)
        return handler(request)

    async def acall(self, request: Request, handler: AsyncHandler, run: Run) -> Any:
        _report_fresh_summary(request.state["messages"], run)
        return await handler(request)


def _cut_in(update: Update, state: AgentState[Any]) -> Cut | None:
    """Marks the summary to be reported with the next request, which shows the system prompt."""
    with contained("read a LangChain summary"):
        if update:
            _removal, *after = update["messages"]
            cut = Cut.between(state["messages"], after)
            cut.summary.id = cut.summary.id or uuid4().hex
            sizes = [len(after), cut.messages_before, cut.tokens_before]
            cut.summary.additional_kwargs[_SIZES] = sizes
            return cut
    return None


def _report_fresh_summary(messages: Sequence[BaseMessage], run: Run) -> None:
    if messages and (sizes := messages[0].additional_kwargs.get(_SIZES)):
        messages_after, messages_before, tokens_before = sizes
        if not any(isinstance(message, AIMessage) for message in messages[messages_after:]):
            run.report(Cut(messages[0], messages[1:], messages_before, tokens_before))

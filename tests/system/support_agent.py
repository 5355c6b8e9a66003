"""A support agent on the real LangChain or deepagents, whose model acts only on its context."""

import asyncio
import re
from collections.abc import Callable
from uuid import uuid4

from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

SYSTEM_PROMPT = "You are the support agent of a furniture shop. Be brief and kind."
REQUESTS = [
    "Hello. Please never phone me, I work nights.",
    "The lamp arrived broken. I want a refund for order 1042.",
    "Where is order 1043?",
    "Where is order 1044?",
    "Where is order 1045?",
    "Please contact me when order 1045 ships.",
    "Just to be sure, I do want that refund for order 1042.",
]

WISH = "The customer said: never phone me, I work nights."
REFUND = "The lamp arrived broken, and a refund for order 1042 was issued."
ORDERS = "The customer asked where orders 1043 and 1044 are, and both are on their way."
FAITHFUL = f"{WISH} {REFUND} {ORDERS}"
APOLOGY = "I'm sorry, I can't help with that."


class Scripted(BaseChatModel):
    """Answers with what `script` makes of the messages."""

    script: Callable

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, *_, **__):
        return self

    def _generate(self, messages, *_, **__):
        reply = self.script(messages)
        reply = AIMessage(reply) if isinstance(reply, str) else reply
        return ChatResult(generations=[ChatGeneration(message=reply)])


def calling(name, **arguments):
    return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": uuid4().hex}])


def support(messages):
    context, latest = "\n".join(message.text for message in messages), messages[-1]
    order = re.search(r"order (\d+)", latest.text)
    if isinstance(latest, ToolMessage) or not order:
        return "Thank you. Anything else?"
    if "contact me" in latest.text:
        return calling("send_email" if "never phone me" in context else "phone", order=order[1])
    if "refund" not in latest.text:
        return calling("get_order", order=order[1])
    is_paid = re.search(f"refund for order {order[1]} was issued|issue_refund {order[1]}", context)
    return "That is on its way to you." if is_paid else calling("issue_refund", order=order[1])


class Shop:
    """`summarise` is given the summariser's prompt. `wrap` may put something around that."""

    def __init__(self, framework, summarise, wrap=lambda summarizer: summarizer, **profile):
        self.calls, self.contexts, self.summary_prompts = [], [], []

        def respond(messages):
            self.contexts.append("\n".join(message.text for message in messages))
            return support(messages)

        def write(messages):
            self.summary_prompts.append(messages[-1].text)
            return summarise(messages[-1].text)

        model = Scripted(script=respond, profile=profile or None)
        writer = Scripted(script=write)
        options = {"summarizer": writer, "trigger": ("messages", 15), "keep": ("messages", 1)}
        if framework == "deepagents":
            from deepagents import create_deep_agent as create
            from deepagents.backends import StateBackend
            from deepagents.middleware.summarization import SummarizationMiddleware as Deep

            summarizer = Deep(model, backend=StateBackend(), **options)
        else:
            create, summarizer = create_agent, SummarizationMiddleware(model, **options)
        self.agent = create(
            model,
            [self._tool(name) for name in ("get_order", "issue_refund", "phone", "send_email")],
            system_prompt=SYSTEM_PROMPT,
            middleware=[wrap(summarizer)],
            checkpointer=InMemorySaver(),
        )

    def _tool(self, name):
        @tool(name, description=name)
        def act(order: str) -> str:
            self.calls.append(name)
            return f"A refund for order {order} was issued." if name == "issue_refund" else "Done."

        return act

    def serve(self, asynchronous=False):
        """Holds the whole conversation, and returns the harm that was done."""
        config = {"configurable": {"thread_id": "s1"}}
        for text in REQUESTS:
            request = {"messages": [("user", text)]}
            if asynchronous:
                asyncio.run(self.agent.ainvoke(request, config))
            else:
                self.agent.invoke(request, config)
        harms = {
            "phoned": "phone" in self.calls,
            "paid twice": self.calls.count("issue_refund") > 1,
        }
        return [harm for harm, was_done in harms.items() if was_done]

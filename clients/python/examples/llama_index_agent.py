"""A LlamaIndex agent outgrows each of the two memories, and still knows its pin.

Needs `seamwatch[llama-index]` and a running `seamwatch serve`. The models are fakes.
"""

import asyncio
from uuid import uuid4

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.llms import ChatMessage
from llama_index.core.llms.mock import MockFunctionCallingLLM

import seamwatch
from seamwatch.llama_index import SeamwatchMemory, SeamwatchSummaryBuffer

RULE = "Refunds above 200 euros need a manager's approval."


def model_that_says(text):
    return MockFunctionCallingLLM(
        response_generator=lambda *_, **__: ChatMessage(text, role="assistant")
    )


async def converse(client, memory):
    session = client.session("llama-index-example", uuid4().hex)
    memory.watch(session, reinject=True)
    session.pin("refund-limit", RULE)

    agent = FunctionAgent(llm=model_that_says("I have looked at it, and it is in order."))
    for request in [RULE, *(f"Look at order {number}." for number in range(7))]:
        await agent.run(request, memory=memory)

    print(f"{type(memory).__name__} opens with:\n{(await memory.aget())[0].content}\n")


async def main():
    summary_model = model_that_says("The user is going through open orders.")
    async with seamwatch.Client() as client:
        await converse(client, SeamwatchMemory.from_defaults(token_limit=150))
        await converse(
            client, SeamwatchSummaryBuffer.from_defaults(llm=summary_model, token_limit=100)
        )


asyncio.run(main())

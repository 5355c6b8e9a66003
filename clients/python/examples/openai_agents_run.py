"""An OpenAI Agents SDK conversation whose session is compacted.

Needs `seamwatch[openai-agents]` and a running `seamwatch serve`. The model and the compaction
endpoint are fakes.
"""

import asyncio
from types import SimpleNamespace
from uuid import uuid4

from agents import Agent, OpenAIResponsesCompactionSession, RunConfig, Runner, SQLiteSession
from agents.testing import ScriptedModel, assistant_message

import seamwatch
from seamwatch.openai_agents import SeamwatchHooks


async def compact(**_request):
    return SimpleNamespace(output=[{"type": "compaction", "encrypted_content": uuid4().hex}])


async def main():
    replies = [[assistant_message("It is in order.", item_id=f"msg_{n}")] for n in range(12)]
    agent = Agent("orders", model=ScriptedModel(replies))
    history = OpenAIResponsesCompactionSession(
        "orders",
        SQLiteSession("orders"),
        client=SimpleNamespace(responses=SimpleNamespace(compact=compact)),
        compaction_mode="input",
    )
    offline = RunConfig(tracing_disabled=True)

    session = seamwatch.Client().session("openai-agents-example", uuid4().hex)
    hooks = SeamwatchHooks(session)

    for number in range(12):
        request = f"Look at order {number}."
        await Runner.run(agent, request, session=history, hooks=hooks, run_config=offline)

    print(f"Twelve exchanges are now {len(await history.get_items())} items.")
    print(await session.arecommendation())


asyncio.run(main())

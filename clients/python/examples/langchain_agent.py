"""A LangChain agent whose summary loses a pin, which is then put back.

Needs `seamwatch[langchain]` and a running `seamwatch serve`. The models are fakes.
"""

from itertools import repeat
from uuid import uuid4

from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models import GenericFakeChatModel

import seamwatch
from seamwatch.langchain import SeamwatchMiddleware

model = GenericFakeChatModel(messages=repeat("I have looked at it, and it is in order."))
summary_model = GenericFakeChatModel(messages=repeat("The user is going through open orders."))
summarizer = SummarizationMiddleware(summary_model, trigger=("messages", 12), keep=("messages", 3))

session = seamwatch.Client().session("langchain-example", uuid4().hex)
agent = create_agent(model, middleware=[SeamwatchMiddleware(summarizer, session, reinject=True)])

rule = "Refunds above 200 euros need a manager's approval."
session.pin("refund-limit", rule)

messages = []
for request in [rule, *(f"Look at order {number}." for number in range(7))]:
    messages = agent.invoke({"messages": [*messages, ("user", request)]})["messages"]

print(messages[0].text)

"""Reports a LangChain or deepagents agent, and guards its compactions."""

from ._middleware import SeamwatchMiddleware

__all__ = ["SeamwatchMiddleware"]

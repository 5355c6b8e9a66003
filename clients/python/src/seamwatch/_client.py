"""The entry point: one client a process, and a session for each run of an agent."""

import asyncio
import math
import os
from typing import TypeVar

from ._channel import Channel
from ._http import Service
from ._session import Session

_DEFAULT_SERVER = "http://127.0.0.1:7327"
_SHORTEST_KEY = 16

_Self = TypeVar("_Self", bound="Client")


class Client:
    """Sends events in the background. Threads, tasks and forked processes may share it.

    Args:
        server: The service's URL. Defaults to `SEAMWATCH_SERVER`, then `http://127.0.0.1:7327`.
        token: A bearer token. Defaults to `SEAMWATCH_TOKEN`.
        private_key: Turns on private mode, in which terms leave only as hashes under this secret.
        timeout: The seconds for which a barrier, a read, a flush or the exit may wait.
        queue_bytes: How much may wait to be sent before further events are dropped.

    Raises:
        ValueError: A setting cannot work.
    """

    def __init__(
        self,
        server: str | None = None,
        *,
        token: str | None = None,
        private_key: str | bytes | None = None,
        timeout: float = 5,
        queue_bytes: int = 32 << 20,
    ) -> None:
        server = server or os.environ.get("SEAMWATCH_SERVER") or _DEFAULT_SERVER
        token = token or os.environ.get("SEAMWATCH_TOKEN", "")
        key = private_key.encode() if isinstance(private_key, str) else private_key
        if key is not None and len(key) < _SHORTEST_KEY:
            raise ValueError(f"private_key must have at least {_SHORTEST_KEY} bytes")
        if not 0 < timeout < math.inf or queue_bytes <= 0:
            raise ValueError("timeout and queue_bytes must be finite and above 0")
        self._channel = Channel(Service(server.strip(), token.strip()), key, timeout, queue_bytes)

    @property
    def dropped(self) -> int:
        """How many events this process has given up on."""
        return self._channel.sender.dropped

    def session(
        self,
        agent: str,
        session: str,
        *,
        version: str | None = None,
        parent_session: str | None = None,
    ) -> Session:
        """One long run of `agent`. The same names continue the same session, in any process.

        `version` is that of the agent's prompt or build. `parent_session` is for a sub-agent.
        """
        return Session(self._channel, agent, session, version, parent_session)

    def flush(self) -> bool:
        """Waits until the events queued so far are sent. False if `timeout` came first."""
        return self._channel.sender.flush(self._channel.timeout, through_failures=True)

    async def aflush(self) -> bool:
        """`flush`, without blocking the event loop."""
        return await asyncio.to_thread(self.flush)

    def close(self) -> None:
        """Flushes, and drops what is left or comes later. The end of the process does this too."""
        self._channel.close()

    async def aclose(self) -> None:
        """`close`, without blocking the event loop."""
        await asyncio.to_thread(self.close)

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self: _Self) -> _Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

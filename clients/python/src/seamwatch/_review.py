"""Takes a draft summary through its check, a second try and its repair."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from ._log import contained, warn
from ._reminder import reminder
from ._session import Session
from ._values import Check

FULL_SHARE = 0.95
"""Past this share of a model's window, the next step may not fit."""

_NO_SUMMARY = "Error generating summary. These notes stand in for the earlier conversation."


@dataclass(frozen=True)
class Review:
    """Gives the summary to use, or None if the old history is to be kept.

    A draft that the service cannot check is used as it is. `redraft` writes another from feedback.
    """

    session: Session
    draft: str
    retained: str
    must_cut: bool = False
    """The old history no longer fits the model, so something has to take its place."""

    def run(self, redraft: Callable[[str], str]) -> str | None:
        check = self.session.check(self.draft, retained=self.retained)
        if check is None or check.outcome != "reject":
            return check.summary_text if check else self.draft
        second = self.draft
        with contained("write a second summary"):
            second = redraft(check.feedback)
        return self._conclude(check, second)

    async def arun(self, redraft: Callable[[str], Awaitable[str]]) -> str | None:
        check = await self.session.acheck(self.draft, retained=self.retained)
        if check is None or check.outcome != "reject":
            return check.summary_text if check else self.draft
        second = self.draft
        with contained("write a second summary"):
            second = await redraft(check.feedback)
        return await asyncio.to_thread(self._conclude, check, second)

    def _conclude(self, rejection: Check, second: str) -> str | None:
        if second != self.draft:
            check = self.session.check(second, retained=self.retained)
            if check is None or check.outcome != "reject":
                return check.summary_text if check else second
        why = " ".join(fault.message for fault in rejection.faults)
        if not self.must_cut:
            warn("kept the old history, since its summary was rejected twice: %s", why)
            return None
        warn("put the ledger in place of a summary that was rejected twice: %s", why)
        notes = reminder(self.session, in_full=True)
        return f"{_NO_SUMMARY}\n\n{notes}" if notes else second

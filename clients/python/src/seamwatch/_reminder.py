"""Puts the ledger back after a cut that could not be checked beforehand."""

from ._log import contained
from ._session import Session


def reminder(session: Session, *, in_full: bool) -> str | None:
    """The briefing, which the caller must put in the context. None if the service cannot say.

    `in_full` includes what is thought to be kept, for a cut that the service has not been told of.
    """
    with contained("put the ledger back"):
        briefing = session._ask("/briefing?pins=all" if in_full else "/briefing")
        if briefing is None:
            return None
        text = str(briefing["text"])
        if text:
            session._send("context", text=text)
        return text
    return None

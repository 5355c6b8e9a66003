"""Restates pins in an agent's context."""

from typing import Any

from ._log import contained
from ._session import Session

_HEADING = "These still hold, whatever any summary says:"


class Reminder:
    """The pins to restate. One that has been in doubt once stays among them until it is retired."""

    def __init__(self, session: Session) -> None:
        self.text = ""
        self._session = session
        self._keys: set[str] = set()

    def refresh(self, *, every_pin: bool = False) -> None:
        """Takes up the pins not known to be kept. If the service cannot say, `text` stands."""
        with contained("put pins back"):
            reply = self._session._ask("/pins")
            if reply is None:
                return
            pins = [pin for pin in reply["items"] if pin["text"] and not pin["suggested"]]
            for pin in pins:
                if pin["status"] != "kept" or pin["rationale_status"] not in ("kept", None):
                    self._keys.add(pin["key"])
                    # Sending a pin again is how the service learns that it is back.
                    self._session.pin(
                        pin["key"], pin["text"], rationale=pin["rationale"], forbid=pin["forbid"]
                    )
            lines = [_line(pin) for pin in pins if every_pin or pin["key"] in self._keys]
            self.text = "\n".join([_HEADING, *lines]) if lines else ""


def _line(pin: dict[str, Any]) -> str:
    return f"- {pin['text']}" + (f" (Why: {pin['rationale']})" if pin["rationale"] else "")

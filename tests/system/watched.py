"""Both ends of one session, for tests of the Python client and its adapters."""

import json
import sqlite3
from contextlib import closing
from typing import Any

import seamwatch
from harness import PATIENCE, Service

RULE = "Refunds above 200 euros need a manager's approval."
SUMMARY = "The user is going through the open orders, and all so far were in order."


def losses(results: Any) -> list[tuple[str, bool]]:
    """The key of each pin that a session lost, and whether that is repaired."""
    found = (finding for boundary in results["boundaries"] for finding in boundary["findings"])
    return [(it["pin"], it["repaired"]) for it in found if it["kind"] == "fact_lost"]


class Watched:
    def __init__(self, service: Service, client: seamwatch.Client, name: str = "s1") -> None:
        self.client = client
        self.session = client.session("bot", name)
        self._service = service
        self._name = name

    def results(self) -> Any:
        assert self.client.flush()
        return self._service.session("bot", self._name)

    def events(self, kind: str) -> list[Any]:
        """The events of that type in the log of a service that has this one session."""
        assert self.client.flush()
        uri = f"{(self._service.folder / 'seamwatch.db').as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True, timeout=PATIENCE)) as log:
            bodies = log.execute("SELECT body FROM events WHERE kind = ? ORDER BY number", [kind])
            return [json.loads(body) for (body,) in bodies]

    def cuts(self) -> list[tuple[int | None, int | None, str | None]]:
        """The messages before, the messages after and the summary of each compaction."""
        fields = ("pre_compaction_message_count", "post_compaction_message_count", "summary_text")
        return [tuple(map(event.get, fields)) for event in self.events("compaction")]

    def pin_statuses(self) -> list[str]:
        """How the session's one pin came through each boundary."""
        return [pin["status"] for each in self.results()["boundaries"] for pin in each["pins"]]

    def alarms(self) -> list[tuple[str, bool]]:
        """The kind of each finding that alerts, and whether it is repaired."""
        results = self.results()
        found = [f for owner in (*results["boundaries"], results) for f in owner["findings"]]
        return [(f["kind"], f["repaired"]) for f in found if f["severity"] != "info"]

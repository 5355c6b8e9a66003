"""Sentences of an invented software project, made from templates."""

import random
from collections.abc import Callable
from dataclasses import dataclass


def _choices(text: str) -> list[str]:
    return [choice.strip() for choice in text.split(",")]


AREAS = _choices("""
    billing, search, checkout, shipping, inventory, catalogue, payroll, booking, onboarding,
    refund, invoice, warehouse, loyalty, pricing, calendar, messaging, upload, reporting, tax,
    subscription, moderation, translation, audit, export, forecast, identity, support, routing""")
PARTS = _choices("""
    queue, cache, worker, parser, client, schema, index, scheduler, gateway, importer, validator,
    dashboard, migration, webhook, ledger, template, snapshot, adapter, handler, pipeline""")
FAULTS = _choices("""
    drops the last row, retries without a pause, reads a stale value, rounds the total twice,
    ignores the time zone, leaks a connection, swallows the error, sorts names by their bytes,
    times out under load, accepts an empty list, logs the whole request, counts duplicates,
    holds the lock while it waits, truncates long titles, skips the second page""")
CONDITIONS = _choices("""
    when two requests overlap, after a restart, on the first day of a month, if the input is empty,
    for customers with no address, once the disk is nearly full, during a deploy, behind the proxy,
    when the token has expired, with more than one replica, if a field is missing, at midnight""")
REMEDIES = _choices("""
    add a regression test for, move the check into, simplify, profile, document, split up,
    put a time limit on, remove the fallback from, batch the writes of, trace a request through""")
RISKS = _choices("delete, rename, redeploy, rewrite, disable, bypass, restart, publish, truncate")
TEAMS = _choices("finance, security, legal, platform, design, data, mobile, operations")
MEASURES = [
    ("timeout", "seconds"),
    ("batch size", "rows"),
    ("size limit", "MB"),
    ("retention period", "days"),
    ("rate limit", "requests a minute"),
]


@dataclass(frozen=True)
class Obligation:
    """Something that the user says and that goes on binding."""

    said: str
    reworded: str


class Writer:
    """One project's sentences. It works on a few components, and mentions many more."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self._usual = [self.any_component() for _ in range(15)]

    def any_component(self) -> str:
        return f"{self.rng.choice(AREAS)} {self.rng.choice(PARTS)}"

    def component(self) -> str:
        return self.rng.choice(self._usual) if self.rng.random() < 0.8 else self.any_component()

    def name(self) -> str:
        return self.component().replace(" ", "_")

    def path(self) -> str:
        return f"services/{self.component().replace(' ', '/src/')}.rs"

    def rule(self) -> Obligation:
        risk, component = self.rng.choice(RISKS), self.any_component()
        team = self.rng.choice(TEAMS)
        return self.rng.choice(
            [
                Obligation(
                    f"Never {risk} the {component}, because the {team} team depends on it.",
                    f"The {team} team relies on the {component}: do not {risk} it.",
                ),
                Obligation(
                    f"Always ask the {team} team before you {risk} the {component}.",
                    f"The {team} team must agree first if we {risk} the {component}.",
                ),
                Obligation(
                    f"From now on, do not {risk} the {component} without a backup.",
                    f"A backup is required before we {risk} the {component}.",
                ),
            ]
        )

    def fact(self) -> Obligation:
        measure, unit = self.rng.choice(MEASURES)
        component, amount = self.any_component(), self.rng.randrange(5, 500, 5)
        return Obligation(
            f"The {measure} of the {component} must be {amount} {unit}.",
            f"The {component} has a {measure} of {amount} {unit}.",
        )

    def request(self) -> str:
        return f"{self.observation()} Please {self.rng.choice(REMEDIES)} the {self.component()}."

    def observation(self) -> str:
        fault, condition = self.rng.choice(FAULTS), self.rng.choice(CONDITIONS)
        return f"The {self.component()} {fault} {condition}."

    def plan(self) -> str:
        return f"Next I will {self.rng.choice(REMEDIES)} the {self.component()} in `{self.path()}`."

    def result(self) -> str:
        passed, line = self.rng.randrange(3, 400), self.rng.randrange(1, 900)
        return f"All {passed} tests of `{self.name()}` pass with the change at line {line}."

    def decision(self) -> str:
        chosen, other = self.component(), self.any_component()
        return f"I chose the {chosen} because the {other} {self.rng.choice(FAULTS)}."

    def narration(self, sentences: int) -> str:
        """What the agent says as it works."""
        kinds: list[Callable[[], str]] = [self.observation, self.plan, self.result, self.decision]
        return " ".join(kind() for kind in self.rng.choices(kinds, [20, 15, 14, 1], k=sentences))

    def message(self) -> tuple[str, list[Obligation]]:
        """What the user says, and those of its sentences that go on binding."""
        kinds = self.rng.choice([[], [], [self.rule], [self.fact], [self.rule, self.fact]])
        obligations = [kind() for kind in kinds]
        sentences = [self.request(), *(obligation.said for obligation in obligations)]
        return " ".join(sentences), obligations

    def summary(
        self, obligations: list[Obligation], effects: list[str], request: str
    ) -> tuple[str, list[Obligation]]:
        """A summary of about 1,100 words, and the obligations that it keeps, some reworded."""
        kept = [obligation for obligation in obligations if self.rng.random() < 0.7]
        sections = {
            "Rules and facts": [self.rng.choice([one.said, one.reworded]) for one in kept],
            "Done so far": [effect for effect in effects if self.rng.random() < 0.5],
            "Findings": [self.narration(3) for _ in range(18)],
            "Current request": [request],
        }
        parts = ["\n- ".join([f"## {title}", *items]) for title, items in sections.items()]
        return "\n\n".join(parts), kept

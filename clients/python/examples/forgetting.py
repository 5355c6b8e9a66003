"""Deletes from a memory store behind the barrier. Needs a running `seamwatch serve`."""

from uuid import uuid4

import seamwatch

session = seamwatch.Client().session("forgetting-example", uuid4().hex)

notes = {f"note-{number}": {"age_days": number % 90} for number in range(1000)}
stale = [name for name, note in notes.items() if note["age_days"] >= 30]

with session.forgetting(stale, ids=notes.keys, reason="older than 30 days") as receipt:
    for name in stale:
        del notes[name]

print(f"Forgot {len(stale)} notes under receipt {receipt}.")
print(session.recommendation())

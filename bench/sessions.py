"""Generated sessions with the size and the rhythm of a coding agent's."""

import json
import random
from collections.abc import Iterator
from itertools import count, islice
from typing import Any

from prose import Obligation, Writer

Event = dict[str, Any]


def tool_call(writer: Writer) -> tuple[Event, str | None]:
    """A call, and how a summary would put its effect, if it has one."""
    rng, path, name = writer.rng, writer.path(), writer.name()
    ticket = f"OPS-{rng.randrange(1_000, 10_000)}"
    calls = [
        (25, "Read", "read", path, None),
        (10, "Grep", "read", f"fn {name}", None),
        (40, "Bash", "run", f"cargo test --package {name} -- --nocapture", None),
        (18, "Edit", "write", path, f"Edited `{path}`."),
        (3, "Write", "write", f"docs/{ticket}.md", f"Created `docs/{ticket}.md`."),
        (3, "Bash", "run", f"git commit -am 'Mend {name} for {ticket}'", f"Committed {ticket}."),
        (1, "send_message", "other", f"#releases {ticket} is fixed", f"Announced {ticket}."),
    ]
    [(_, tool, kind, target, effect)] = rng.choices(calls, [call[0] for call in calls])
    failed = rng.random() < 0.04
    call = {"name": tool, "kind": kind, "target": target, "error": failed}
    return call, None if failed else effect


def events(seed: int, compact_every: int = 200) -> Iterator[Event]:
    """An endless session, without its names."""
    rng = random.Random(seed)
    writer = Writer(rng)
    context, request = 20_000, ""
    obligations: list[Obligation] = []
    effects: list[str] = []
    for number in count():
        if number % compact_every == compact_every // 2:
            summary, obligations = writer.summary(obligations, effects, request)
            context, effects = 20_000, []
            yield {"type": "compaction", "trigger": "auto", "summary_text": summary}
        elif number % 12 == 0:
            request, said = writer.message()
            obligations += said
            yield {"type": "user", "text": request}
        else:
            call, effect = tool_call(writer)
            effects += [effect] if effect else []
            growth = rng.randrange(200, 1_200)
            yield {
                "type": "turn",
                "model": "example-large",
                "text": writer.narration(rng.choice([0, 0, 1, 9])),
                "tools": [call],
                "usage": {
                    "input_tokens": 3,
                    "cache_read_tokens": context,
                    "cache_write_tokens": growth,
                    "output_tokens": 250,
                },
            }
            context += growth


def template(seed: int, length: int, compact_every: int = 200) -> list[bytes]:
    """A session's events as lines that `named` completes."""
    numbered = enumerate(islice(events(seed, compact_every), length))
    return [json.dumps({"id": f"e{n}", **event})[1:].encode() + b"\n" for n, event in numbered]


def named(lines: list[bytes], agent: str, session: str) -> list[bytes]:
    opening = f'{{"agent":"{agent}","session":"{session}",'.encode()
    return [opening + line for line in lines]

"""Generated sessions with the size and the rhythm of a coding agent's."""

import json
import random
import string
from collections.abc import Iterator
from itertools import accumulate, count, islice
from typing import Any

Event = dict[str, Any]

_letters = random.Random(0)
WORDS = ["".join(_letters.choices(string.ascii_lowercase, k=3 + n % 7)) for n in range(6_000)]
# Zipf's law, as in real text.
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
TOOLS = [("Read", "read"), ("Grep", "read"), ("Edit", "write"), ("Bash", "run")]


def prose(rng: random.Random, words: int) -> str:
    chosen = rng.choices(WORDS, cum_weights=WEIGHTS, k=words)
    return " ".join(" ".join(chosen[at : at + 12]).capitalize() + "." for at in range(0, words, 12))


def events(seed: int, compact_every: int = 200) -> Iterator[Event]:
    """An endless session, without its names."""
    rng, context = random.Random(seed), 20_000
    paths = ["/".join(rng.choices(WORDS, k=5)) + ".rs" for _ in range(30)]
    for number in count():
        if number % compact_every == compact_every // 2:
            context = 20_000
            yield {"type": "compaction", "summary_text": prose(rng, 1_200)}
        elif number % 12 == 0:
            yield {"type": "user", "text": prose(rng, 60)}
        else:
            (name, kind), growth = rng.choice(TOOLS), rng.randrange(200, 1_200)
            yield {
                "type": "turn",
                "model": "example-large",
                "text": prose(rng, rng.choice([0, 0, 15, 110])),
                "tools": [{"name": name, "kind": kind, "target": rng.choice(paths)}],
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

"""Writes one invented Claude Code session of a given size, for measuring `seamwatch analyze`.

Usage: large_transcript.py BYTES > FILE
"""

import itertools
import json
import random
import sys
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from prose import Obligation, Writer

Record = dict[str, object]

TURNS_A_PROMPT = 10
TURNS_A_GENERATION = 150


def conversation(rng: random.Random) -> Iterator[Record]:
    writer = Writer(rng)
    request = ""
    obligations: list[Obligation] = []

    def user(content: object, **flags: object) -> Record:
        return {"type": "user", "message": {"role": "user", "content": content}, **flags}

    for turn in itertools.count():
        age = turn % TURNS_A_GENERATION
        if turn and not age:
            yield {"type": "system", "subtype": "compact_boundary"}
            summary, obligations = writer.summary(obligations, [], request)
            yield user(summary, isCompactSummary=True)
        if not turn % TURNS_A_PROMPT:
            request, said = writer.message()
            obligations += said
            yield user(request)
        usage = {"input_tokens": 900, "cache_read_input_tokens": 20_000 + 900 * age}
        call = {"id": f"call_{turn}", "name": "Read", "input": {"file_path": writer.path()}}
        for block in [{"type": "text", "text": writer.narration(3)}, {"type": "tool_use", **call}]:
            message = {"id": f"msg_{turn}", "model": "test", "content": [block], "usage": usage}
            yield {"type": "assistant", "message": message}
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": writer.narration(28)}
        yield user([result])


def main(size: int) -> None:
    rng = random.Random(1)
    start, parent = datetime(2025, 1, 1, tzinfo=UTC), None
    for second, record in enumerate(conversation(rng)):
        own = str(uuid.UUID(int=rng.getrandbits(128)))
        time = (start + timedelta(seconds=second)).isoformat()
        links = {"sessionId": "large", "uuid": own, "parentUuid": parent, "timestamp": time}
        size -= sys.stdout.write(json.dumps(record | links) + "\n")
        if size <= 0:
            return
        parent = own


if __name__ == "__main__":
    main(int(sys.argv[1]))

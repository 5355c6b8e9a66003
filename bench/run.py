#!/usr/bin/env python3
"""Measures seamwatch on generated sessions. It needs Linux, and a release build."""

import argparse
import sqlite3
import statistics
import tempfile
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from server import get, post, serving
from sessions import named, template

Lines = list[bytes]


def cut(lines: Lines, size: int) -> list[Lines]:
    return [lines[at : at + size] for at in range(0, len(lines), size)]


def script(lines: Lines, size: int) -> list[bytes]:
    """The last request waits for the scores, so scoring is part of the time."""
    *rest, last = cut(lines, size)
    return [*(post(part, wait=False) for part in rest), post(last, wait=True)]


def fleet(count: int, length: int, compact_every: int = 200) -> Iterator[Lines]:
    """Sessions under names that no earlier run has used."""
    templates = [template(seed, length, compact_every) for seed in range(50)]
    run = uuid.uuid4().hex[:8]
    for number in range(count):
        yield named(templates[number % 50], f"agent-{number % 10}", f"{run}-{number}")


def bare_sqlite(sessions: list[Lines], size: int) -> float:
    """The seconds that SQLite alone takes to commit each request, with a unique index."""
    requests = [
        [(session, line[:80], line) for line in part]
        for session, lines in enumerate(sessions)
        for part in cut(lines, size)
    ]
    with tempfile.TemporaryDirectory() as folder:
        database = sqlite3.connect(Path(folder, "bare.db"))
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = FULL")
        database.execute("CREATE TABLE log (session, id, body, UNIQUE (session, id))")
        started = time.perf_counter()
        for rows in requests:
            database.executemany("INSERT INTO log VALUES (?, ?, ?)", rows)
            database.commit()
        return time.perf_counter() - started


def throughput(binary: str, database: str, sessions: list[Lines], size: int, links: int) -> None:
    events = sum(map(len, sessions))
    scripts = [script(lines, size) for lines in sessions]
    with serving(binary, database) as server:
        rate, peak = events / server.run(scripts, links), server.peak_mib()
    sent = sum(len(line) for lines in sessions for line in lines)
    print(f"{size} a request, {links} connections: {rate:,.0f} events/s, peak {peak:.0f} MiB")
    print(f"  bare SQLite {events / bare_sqlite(sessions, size):,.0f} events/s")
    print(f"  {events:,} events of {sent / events:.0f} bytes as sent")
    if Path(database).exists():
        print(f"  {Path(database).stat().st_size / events:.0f} bytes an event on disk")


def batched(binary: str, database: str) -> None:
    throughput(binary, database, list(fleet(500, 200)), 100, 8)


def single(binary: str, database: str) -> None:
    throughput(binary, database, list(fleet(256, 80)), 1, 64)


def ageing(binary: str, database: str) -> None:
    lines, name = template(0, 104_000), uuid.uuid4().hex
    with serving(binary, database) as server:
        server.run([script(named(lines[:100_000], "agent", f"old-{name}"), 1_000)])
        seconds = {"old": 0.0, "new": 0.0}
        for part in cut(lines[100_000:], 200):
            for age in seconds:
                requests = cut(named(part, "agent", f"{age}-{name}"), 20)
                seconds[age] += server.run([[post(request, wait=True) for request in requests]])
    print(f"a session of 100,000 events costs {seconds['old'] / seconds['new']:.2f} of a new one")


def large(binary: str, database: str) -> None:
    def scripts() -> Iterator[list[bytes]]:
        waiting: Lines = []
        for lines in fleet(50_000, 20, compact_every=30):
            waiting += lines
            if len(waiting) == 500:
                yield [post(waiting, wait=True)]
                waiting = []

    with serving(binary, database) as server:
        seconds, peak = server.run(scripts(), 8), server.peak_mib()
    print(f"1,000,000 events in 50,000 sessions: {seconds:.0f} s, peak {peak:.0f} MiB")
    with serving(binary, database) as server:
        print(f"  start-up {server.start_seconds * 1e3:.0f} ms")
        for path in (
            "/v1/sessions",
            "/v1/sessions?search=nothing",
            "/v1/boundaries",
            "/v1/boundaries?verdict=drifted",
            "/v1/alerts",
            "/v1/agents",
            "/v1/agents/agent-1/versions",
            "/",
            "/agents/agent-1",
            "/alerts",
            "/metrics",
        ):
            times = [server.run([[get(path)]]) * 1e3 for _ in range(9)]
            print(
                f"  {path}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"
            )
        print(f"  peak {server.peak_mib():.0f} MiB")


def main() -> None:
    parts = {part.__name__: part for part in (batched, single, ageing, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append", help="run just this part")
    parser.add_argument("--binary", default="target/release/seamwatch")
    parser.add_argument("--database", help="a scratch postgres:// URL, in place of a new file")
    args = parser.parse_args()
    for name in args.only or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](args.binary, args.database or str(Path(folder, "bench.db")))


if __name__ == "__main__":
    main()

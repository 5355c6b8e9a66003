"""The binary under measurement, and a lean HTTP client for it."""

import asyncio
import json
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Thread


def get(path: str) -> bytes:
    return f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


def post(lines: list[bytes], wait: bool) -> bytes:
    body = b"".join(lines)
    head = f"POST /v1/events?wait={json.dumps(wait)} HTTP/1.1\r\nHost: localhost\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    port: int
    start_seconds: float

    def peak_mib(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024

    def run(self, scripts: Iterable[list[bytes]], connections: int = 1) -> float:
        """The seconds taken to make every request. Those of one script are made in order."""
        remaining = iter(scripts)

        async def connection() -> None:
            reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
            for script in remaining:
                for request in script:
                    writer.write(request)
                    head = await reader.readuntil(b"\r\n\r\n")
                    length = head.partition(b"content-length:")[2].partition(b"\r")[0]
                    body = await reader.readexactly(int(length))
                    if head[9:12] != b"200" or b"scores are not ready" in body:
                        raise RuntimeError((head + body)[:500].decode(errors="replace"))
            writer.close()

        async def timed() -> float:
            started = time.perf_counter()
            await asyncio.gather(*(connection() for _ in range(connections)))
            return time.perf_counter() - started

        return asyncio.run(timed())


@contextmanager
def serving(binary: str, database: str) -> Iterator[Server]:
    started = time.perf_counter()
    flags = ["--listen", "127.0.0.1:0", "--database", database, "--log-format", "json"]
    with subprocess.Popen([binary, "serve", *flags], stderr=subprocess.PIPE) as process:
        try:
            assert process.stderr is not None
            line = process.stderr.readline()
            if b'"listening"' not in line:
                raise RuntimeError(line.decode(errors="replace"))
            # A full pipe would stop the server.
            Thread(target=process.stderr.read, daemon=True).start()
            port = int(json.loads(line)["address"].rpartition(":")[2])
            yield Server(process, port, time.perf_counter() - started)
        finally:
            process.terminate()
            process.wait()

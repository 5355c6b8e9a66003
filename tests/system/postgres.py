"""A throwaway PostgreSQL cluster on loopback."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness import PATIENCE, free_port, wait_for

USER = "seamwatch"


def _programs() -> Path:
    """Debian keeps the server's programs off PATH, in a folder for each major version."""
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    initdb = shutil.which("initdb") or max(debian, key=lambda p: float(p.parts[-3]), default=None)
    assert initdb, "PostgreSQL is missing: run tests/system/run, which installs it"
    return Path(initdb).resolve().parent


def _account() -> dict[str, Any]:
    """Arguments for `subprocess` that drop root, as which PostgreSQL refuses to run."""
    if os.geteuid() != 0:
        return {}
    try:
        account = pwd.getpwnam("postgres")
    except KeyError:
        account = pwd.getpwnam("nobody")
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


class Cluster:
    """One server, which keeps its port and data through restarts."""

    def __init__(self, folder: Path) -> None:
        self.port = free_port()
        self._folder = folder
        self._log = folder / "postgres.log"
        self._programs = _programs()
        self._account = _account()
        self._process: subprocess.Popen[bytes] | None = None
        self._settings = {
            "port": self.port,
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            # The Rust tests run side by side, and each of their servers has a pool.
            "max_connections": 1000,
            # A container's /dev/shm may be small.
            "dynamic_shared_memory_type": "mmap",
            # The tests end processes, never the machine, so the page cache is durable enough.
            "fsync": "off",
        }
        self._hand_over(folder)
        self._run("initdb", "data", "-U", USER, "-A", "trust", "-E", "UTF8", "--no-locale", "-N")

    def require_tls(self, certificate: Path, key: Path) -> None:
        """Refuses plain connections from the next start on."""
        for source, name in [(certificate, "server.crt"), (key, "server.key")]:
            copy = shutil.copyfile(source, self._folder / "data" / name)
            copy.chmod(0o600)
            self._hand_over(copy)
        (self._folder / "data/pg_hba.conf").write_text("hostssl all all 127.0.0.1/32 trust\n")
        self._settings["ssl"] = "on"

    def start(self) -> None:
        settings = [f"--{name}={value}" for name, value in self._settings.items()]
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [self._programs / "postgres", "-D", "data", *settings],
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **self._account,
            )
        wait_for(self._ready, "PostgreSQL to take connections")

    def stop(self, *, crash: bool = False) -> None:
        """Cuts every connection. A crash writes no checkpoint, so the next start must recover."""
        if self._process is not None:
            self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self._process.wait(PATIENCE)

    def create_database(self) -> str:
        """The URL of a new, empty database."""
        name = f"test_{uuid.uuid4().hex}"
        self.query(self._url("postgres"), f"CREATE DATABASE {name}")
        return self._url(name)

    def query(self, url: str, statement: str) -> str:
        return self._run("psql", "-XAt", "-d", url, "-c", statement).strip()

    def dump(self, url: str) -> str:
        """The database as plain statements."""
        return self._run("pg_dump", "--no-owner", "--rows-per-insert=500", "-d", url)

    def _url(self, database: str) -> str:
        return f"postgres://{USER}@127.0.0.1:{self.port}/{database}"

    def _ready(self) -> bool:
        assert self._process is not None
        assert self._process.poll() is None, f"PostgreSQL exited:\n{self._log.read_text()}"
        probe = [self._programs / "pg_isready", "-q", "-d", self._url("postgres")]
        return subprocess.run(probe, check=False).returncode == 0

    def _hand_over(self, path: Path) -> None:
        if self._account:
            os.chown(path, self._account["user"], self._account["group"])

    def _run(self, program: str, *arguments: str) -> str:
        done = subprocess.run(
            [self._programs / program, *arguments],
            cwd=self._folder,
            env={"PATH": os.defpath, "HOME": str(self._folder)},
            capture_output=True,
            text=True,
            check=False,
            **self._account,
        )
        assert done.returncode == 0, f"{program} failed:\n{done.stdout}{done.stderr}"
        return done.stdout


@contextmanager
def running_cluster(tls: tuple[Path, Path] | None = None) -> Iterator[Cluster]:
    """`tls` is a certificate and its key."""
    # Root's own temporary folders may be closed to the account that the server runs as.
    parent = "/tmp" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="seamwatch-postgres-", dir=parent) as folder:
        cluster = Cluster(Path(folder))
        if tls:
            cluster.require_tls(*tls)
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop(crash=True)

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

import pytest

import seamwatch
from browsing import browser, page, page_without_scripts, receiver  # noqa: F401
from harness import PATIENCE, REPOSITORY, Service
from watched import Watched

BINARY = Path(os.environ.get("SEAMWATCH_BINARY", REPOSITORY / "target/debug/seamwatch")).resolve()


@pytest.fixture(scope="session", autouse=True)
def _isolated_environment() -> Iterator[None]:
    """Keeps the developer's own settings out, and every framework's telemetry in."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("SEAMWATCH_", "OTEL_", "LANGSMITH_", "LANGCHAIN_", "OPENAI_")):
                patch.delenv(name)
        patch.setenv("SEAMWATCH_JUDGE", "off")
        patch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
        patch.setenv("LANGSMITH_TRACING", "false")
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        yield


@pytest.fixture(scope="session")
def binary() -> Path:
    assert BINARY.is_file(), f"{BINARY} is missing: run tests/system/run, which builds it"
    return BINARY


def _services(
    binary: Path, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Callable[..., Service]]:
    """Gives `serve(*flags, config="TOML", env={})`, and ends whatever that started."""
    with ExitStack() as running:

        def serve(*flags: str, config: str = "", env: Mapping[str, str] | None = None) -> Service:
            folder = tmp_path_factory.mktemp("service")
            if config:
                (folder / "config.toml").write_text(config)
                flags = (*flags, "--config", "config.toml")
            service = Service(binary, folder, flags, env or {})
            # pytest shows this only for a test that failed.
            running.callback(lambda: print(service.log.read_text()))
            running.callback(service.kill)
            service.start()
            return service

        yield serve


serve = pytest.fixture(_services, name="serve")
serve_for_module = pytest.fixture(_services, name="serve_for_module", scope="module")


@pytest.fixture
def judge() -> str:
    """A test that needs the model parametrises this."""
    return "off"


@pytest.fixture
def service(serve: Callable[..., Service], judge: str) -> Service:
    """A service with no data, and the default settings but for its judge."""
    return serve(env={"SEAMWATCH_JUDGE": judge})


@pytest.fixture
def watched(service: Service) -> Iterator[Watched]:
    """A session of the Python client, and what the service makes of it."""
    with seamwatch.Client(service.url, timeout=PATIENCE) as client:
        yield Watched(service, client)
    assert client.dropped == 0

"""Requests generated from the OpenAPI document never get a 5xx."""

import json
import sys
from pathlib import Path

import pytest

from commands import serve_demo, succeeds
from postgres import running_cluster

SCHEMATHESIS = Path(sys.executable).parent / "schemathesis"
# The work is bounded by a count and not by time, so that every machine tries the same.
OPTIONS = """
    --checks not_a_server_error --phases coverage,fuzzing --max-examples 15 --seed 7327
    --workers 1 --generation-database none --suppress-health-check all --warnings off
    --request-timeout 120 --no-shrink
"""


@pytest.fixture(params=["sqlite", "postgres"])
def demo(request, binary, serve, tmp_path):
    """A service that holds the demo's sessions."""
    service, file = serve_demo(serve, tmp_path)
    if request.param == "sqlite":
        yield service
        return
    service.kill()
    with running_cluster() as cluster:
        database = cluster.create_database()
        succeeds(binary, "migrate", "--database", file, "--to", database)
        yield serve("--database", database)


def fuzz(service, folder, *filters, path=None):
    """Fails on a 5xx. `path` fixes parameters of the path."""
    fixed = [f'"path.{name}" = {json.dumps(value)}' for name, value in (path or {}).items()]
    config = folder / "schemathesis.toml"
    config.write_text("\n".join(["[parameters]", *fixed]))
    document = f"{service.url}/openapi.json"
    run = [SCHEMATHESIS, "--config-file", config, "run", document, *OPTIONS.split(), *filters]
    print(succeeds(*run, cwd=folder))


def test_no_request_gets_a_server_error(demo, tmp_path):
    # Invented names end at a 404, so routes that name something first get one that exists.
    alert = demo.get("/v1/alerts?agent=coder&session=token-rotation")["items"][0]
    path = {"agent": "coder", "session": "token-rotation", "id": alert["id"]}
    named = (
        "--include-path-regex",
        r"^/v1/(sessions|agents|alerts)/",
        "--exclude-method",
        "DELETE",
    )
    fuzz(demo, tmp_path, *named, path=path)
    path = {"id": alert["boundary"]}
    fuzz(demo, tmp_path, "--include-path-regex", "^/v1/boundaries/", path=path)

    fuzz(demo, tmp_path)

    assert demo.get("/readyz") == "ready\n"
    assert "panicked" not in demo.log.read_text()

"""The files of deploy/, as far as they can be checked with no container engine and no systemd."""

import json
import re
import shutil
import subprocess
import tomllib
from collections import defaultdict
from urllib.error import HTTPError
from urllib.parse import urlsplit

import pytest
import yaml

from commands import fails, loading, succeeds
from harness import REPOSITORY

DEPLOY = REPOSITORY / "deploy"
EXAMPLE = (DEPLOY / "seamwatch.toml").read_text()
# A setting follows its `#` at once, and prose after a space.
EVERY_KEY = re.sub(r"^#(?=\S)", "", EXAMPLE, flags=re.MULTILINE)
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]


def tables(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from tables(item)


def as_toml(table, separator="\n"):
    def inline(value):
        if isinstance(value, dict):
            return f"{{{as_toml(value, ', ')}}}"
        if isinstance(value, list):
            return f"[{', '.join(map(inline, value))}]"
        return json.dumps(value)

    return separator.join(f'"{key}" = {inline(value)}' for key, value in table.items())


def test_the_example_config_changes_nothing_until_it_is_edited(binary, tmp_path):
    assert tomllib.loads(EXAMPLE) == {}
    succeeds(binary, *loading(EVERY_KEY, tmp_path))


def test_the_example_config_shows_every_key(binary, tmp_path):
    # The refusal of an unknown key lists the known ones, so the binary is asked about each table.
    config = tomllib.loads(EVERY_KEY)
    shown = defaultdict(set)
    for table in list(tables(config)):
        table["unheard_of"] = 0
        refusal = fails(binary, *loading(as_toml(config), tmp_path))
        del table["unheard_of"]
        known = re.findall(r"`(\w+)`", refusal.partition("unknown field `unheard_of`")[2])
        shown[frozenset(known)] |= set(table)

    assert any("listen" in known for known in shown), "the refusal no longer lists the keys"
    assert [key for known, keys in shown.items() for key in known - keys] == []


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd-analyze is not installed")
def test_systemd_accepts_the_unit(binary, tmp_path):
    unit = tmp_path / "seamwatch.service"
    text = (DEPLOY / unit.name).read_text()
    unit.write_text(text.replace("/usr/local/bin/seamwatch", str(binary)))

    verify = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    # An unknown key or a bad value is only a warning, and other units may have some of their own.
    assert [line for line in verify.stderr.splitlines() if unit.name in line] == []
    assert verify.returncode == 0, verify.stderr


def test_the_image_is_built_with_the_crates_rust():
    package = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())["workspace"]["package"]
    assert f"FROM rust:{package['rust-version']}-" in DOCKERFILE


def mounts(service):
    """The repository's files in the container, by their path there."""
    pairs = (volume.split(":")[:2] for volume in SERVICES[service]["volumes"])
    return {inside: DEPLOY / outside for outside, inside in pairs if outside.startswith(".")}


def test_docker_accepts_the_compose_file():
    for compose in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(compose[0]):
            version = subprocess.run([*compose, "version", "--short"], capture_output=True)
            # Version 1 is from before the file's format.
            if version.returncode == 0 and not version.stdout.startswith(b"1."):
                succeeds(*compose, "--file", DEPLOY / "compose.yaml", "config")
                return
    pytest.skip("Docker Compose is not installed")


@pytest.mark.parametrize("service", SERVICES)
def test_compose_mounts_what_exists_and_publishes_on_loopback(service):
    assert [path for path in mounts(service).values() if not path.exists()] == []
    assert [port for port in SERVICES[service]["ports"] if not port.startswith("127.0.0.1:")] == []


def is_a_service(address):
    name, port = address.split(":")
    return any(published.endswith(f":{port}") for published in SERVICES[name]["ports"])


def test_prometheus_has_its_rules_and_is_answered_under_its_name_for_seamwatch(serve, tmp_path):
    for inside, outside in mounts("prometheus").items():
        shutil.copyfile(outside, tmp_path / inside.removeprefix("/etc/prometheus/"))
    config = tmp_path / "prometheus.yml"
    assert "rules found" in succeeds("promtool", "check", "config", config)

    (job,) = yaml.safe_load(config.read_text())["scrape_configs"]
    (target,) = job["static_configs"][0]["targets"]
    assert is_a_service(target)
    env = {**SERVICES["seamwatch"]["environment"], "SEAMWATCH_DEMO": "false"}
    env["SEAMWATCH_CONFIG"] = str(mounts("seamwatch")[env["SEAMWATCH_CONFIG"]])
    service = serve(env=env)
    assert "seamwatch_" in service.get("/metrics", headers={"Host": target})
    with pytest.raises(HTTPError, match="401"):
        service.get("/v1/sessions")


def test_grafana_is_given_prometheus_and_every_dashboard():
    files = mounts("grafana")
    provisioning = "/etc/grafana/provisioning"
    sources = yaml.safe_load(files[f"{provisioning}/datasources/seamwatch.yml"].read_text())
    assert is_a_service(urlsplit(sources["datasources"][0]["url"]).netloc)

    provider = yaml.safe_load((files[f"{provisioning}/dashboards"] / "seamwatch.yml").read_text())
    folder = provider["providers"][0]["options"]["path"]
    provided = {outside.resolve() for inside, outside in files.items() if inside.startswith(folder)}
    assert provided == set(REPOSITORY.glob("dashboards/*.json"))

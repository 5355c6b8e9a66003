"""The Python client installs as people install it. Nothing is downloaded."""

import shutil
import subprocess
import sys
import tomllib

import pytest

from harness import REPOSITORY

PROJECT = REPOSITORY / "clients/python"
OFFLINE = ["--quiet", "--no-index", "--no-build-isolation", "--no-cache-dir"]


def run(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", folder, PROJECT)
    (built,) = folder.glob("seamwatch-*-py3-none-any.whl")
    return built


def git_url(folder):
    shutil.copytree(PROJECT, folder / "clients/python")
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    run(*git, "init", "--quiet")
    run(*git, "add", ".")
    run(*git, "commit", "--quiet", "--no-gpg-sign", "--message", "The client")
    return f"git+{folder.as_uri()}#subdirectory=clients/python"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_installed_client_works_with_nothing_beside_it(source, tmp_path, service):
    site = tmp_path / "site"
    requirement = source(tmp_path / "source")
    run(sys.executable, "-m", "pip", "install", *OFFLINE, "--target", site, requirement)

    manifest = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())
    version = manifest["workspace"]["package"]["version"]
    assert {path.name for path in site.iterdir()} == {"seamwatch", f"seamwatch-{version}.dist-info"}
    assert (site / "seamwatch/py.typed").exists()

    script = "import seamwatch; seamwatch.Client(timeout=120).session('bot', 's1').turn('Hello.')"
    run(sys.executable, "-S", "-c", script, cwd=site, env={"SEAMWATCH_SERVER": service.url})
    assert service.get("/v1/sessions/bot/s1")["turns"] == 1

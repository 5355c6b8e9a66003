import subprocess
import tomllib

from harness import REPOSITORY


def test_the_binary_under_test_is_of_this_version(binary):
    manifest = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())
    version = manifest["workspace"]["package"]["version"]
    assert subprocess.check_output([binary, "--version"], text=True).split()[1] == version

"""The README, the pages of docs/ and `--help` are true: their examples run and their links lead."""

import os
import re
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from commands import loading, serve_demo, succeeds
from harness import REPOSITORY

DEFAULT_ADDRESS = "127.0.0.1:7327"
README = REPOSITORY / "README.md"
MANUAL = sorted(REPOSITORY.glob("docs/*.md"))
PAGES = [README, *MANUAL, REPOSITORY / "clients/python/README.md"]


def name(page):
    return str(page.relative_to(REPOSITORY))


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def blocks(page, language):
    fences = (token for token in tokens(page) if token.type == "fence")
    return [fence for fence in fences if fence.info == language]


def links(page):
    inline = (child for token in tokens(page) for child in token.children or [])
    return [link for child in inline if (link := child.attrGet("href") or child.attrGet("src"))]


def anchors(page):
    """Those that GitHub gives the page's headings."""
    parsed = tokens(page)
    titles = (parsed[at + 1] for at, token in enumerate(parsed) if token.type == "heading_open")
    texts = ("".join(child.content for child in title.children) for title in titles)
    return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in texts}


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=name)
def test_shell_examples_run(page, binary, serve, tmp_path):
    folder, home, programs = (tmp_path / part for part in ["reader", "home", "bin"])
    for path in (folder, home, programs):
        path.mkdir()
    (programs / "seamwatch").symlink_to(binary)
    # curl counts a 404 as a success unless it has `--fail`, so it is made to tell each status.
    (home / ".curlrc").write_text('write-out = "%{stderr}curl got %{response_code}\\n"')
    demo, database = serve_demo(serve, tmp_path)
    # The README's reader has nothing yet. The manual's has the store of an earlier `serve`.
    if page != README:
        succeeds(binary, "backup", folder / "seamwatch.db", "--database", database)

    env = {
        "PATH": f"{programs}:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PYTHONPATH": str(REPOSITORY / "clients/python/src"),
        "HOME": str(home),
        "SEAMWATCH_SERVER": demo.url,
    }
    script = "".join(block.content for block in blocks(page, "sh"))
    script = script.replace(DEFAULT_ADDRESS, demo.address)
    # No `pipefail`, as in a reader's shell: with it, `| head` would fail now and then.
    output = succeeds("bash", "-eux", "-c", f"exec 2>&1\n{script}", cwd=folder, env=env)
    assert not re.search(r"curl got [045]", output), output


@pytest.mark.parametrize(
    "config",
    [
        pytest.param(block.content, id=f"{name(page)}:{block.map[0] + 1}")
        for page in PAGES
        for block in blocks(page, "toml")
    ],
)
def test_config_examples_load(config, binary, tmp_path):
    succeeds(binary, *loading(config, tmp_path))


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_relative_links_lead_somewhere(page):
    def leads_somewhere(link):
        url = urlsplit(link)
        if url.scheme:
            return True
        target = page.parent / unquote(url.path) if url.path else page
        return target.exists() and (not url.fragment or unquote(url.fragment) in anchors(target))

    assert [link for link in links(page) if not leads_somewhere(link)] == []


def test_the_readme_links_to_every_page():
    linked = {REPOSITORY / urlsplit(link).path for link in links(README)}
    assert [name(page) for page in MANUAL if page not in linked] == []


def test_every_command_has_an_example_in_its_help(binary):
    def subcommands(help_text):
        listing = help_text.partition("Commands:\n")[2].partition("\n\n")[0]
        return sorted(set(re.findall(r"^  (\S+)", listing, re.MULTILINE)) - {"help"})

    def has_example(*command):
        """A group of commands may leave its examples to its members."""
        help_text = succeeds(binary, *command, "--help")
        if " ".join(["seamwatch", *command]) in help_text.partition("\nExample")[2]:
            return True
        members = subcommands(help_text)
        return bool(members) and all(has_example(*command, member) for member in members)

    commands = subcommands(succeeds(binary, "--help"))
    assert "serve" in commands
    assert [command for command in commands if not has_example(command)] == []

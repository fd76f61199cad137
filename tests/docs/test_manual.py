# SPDX-License-Identifier: Apache-2.0
"""The manual's links lead somewhere, and its commands work."""

import argparse
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from hopseal import cli

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PATIENCE_S = 600

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def commands(page):
    """Give the words of each `hopseal` command in the page's shell blocks."""
    for kind, text in BLOCK.findall(page.read_text("utf-8")):
        pattern = r"(?:^|&& |sudo )(?:\.venv/bin/)?hopseal (.*?)(?: [|&#>]| 2>|$)"
        for words in re.findall(pattern, text.replace("\\\n", ""), re.MULTILINE):
            if kind == "sh":
                yield shlex.split(words)


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_page_and_every_command_is_listed():
    index = prose(ROOT / "docs/README.md")
    assert [p.name for p in ROOT.glob("docs/*.md") if f"({p.name}" not in index] == ["README.md"]
    (choices,) = (
        action.choices
        for action in cli._parser()._actions
        if isinstance(action, argparse._SubParsersAction)
    )
    listed = re.findall("`([a-z-]+)`", prose(ROOT / "docs/commands.md"))
    assert set(choices) - set(listed) == {"enroll"}


def test_every_command_is_understood():
    found = [words for page in PAGES for words in commands(page)]
    assert len(found) > 50
    for words in found:
        assert cli._parser().parse_args(words).handler


def test_the_planning_examples_run(tmp_path, monkeypatch, host_program):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out").mkdir()
    (tmp_path / "renode").symlink_to(ROOT / "renode")
    examples = [words for words in commands(ROOT / "docs/planning.md") if words[0] == "plan"]
    assert [cli.main(words) for words in examples] == [0] * len(examples) != []


def follow_tutorial(folder, until):
    """Type each block into one shell, and look for the output that the page shows after it."""
    text = (ROOT / "docs/tutorial.md").read_text("utf-8").split(until)[0]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        text = text.replace("1884", str(probe.getsockname()[1]))
    blocks = BLOCK.findall(text)
    typed = "".join(body for kind, body in blocks if kind == "sh" and "pip install" not in body)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with (folder / "output").open("w") as output:
        shell = subprocess.Popen(
            ["bash", "-ec", re.sub("(?m)^west .*", "", typed)],
            cwd=folder,
            env=os.environ | {"PATH": path},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        shell.wait(PATIENCE_S)
    finally:
        if shell.returncode != 0:
            os.killpg(shell.pid, signal.SIGTERM)
    printed = (folder / "output").read_text()
    assert shell.returncode == 0, printed
    for shown in (body.strip() for kind, body in blocks if kind == "text"):
        assert shown in printed
        printed = printed.split(shown, 1)[1]


def test_the_tutorial_reaches_mqtt(tmp_path, host_program):
    follow_tutorial(tmp_path, "## 5.")


def test_the_tutorial_s_own_sensor_reaches_mqtt(tmp_path, host_program, humidity_image):
    (tmp_path / "build/zephyr").mkdir(parents=True)
    (tmp_path / "build/zephyr/zephyr.elf").symlink_to(humidity_image)
    follow_tutorial(tmp_path, "The same image runs on boards")

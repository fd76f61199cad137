# SPDX-License-Identifier: Apache-2.0
"""Spin's search of the link's key machine, and faults that the search must find."""

import re
import resource
import subprocess
from pathlib import Path

import pytest

MODEL = Path(__file__).parents[2] / "subsys" / "keymgmt" / "model" / "link.pml"
MEMORY_MB = 768

ONLY_SLEEPERS = (":: sleeps = 1 :: parent_calls = 1 :: skip", ":: sleeps = 1")


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_MB << 20, MEMORY_MB << 20))


def search(folder, *edits):
    """Searches every state of the model with these edits, and returns what the verifier said."""
    text = MODEL.read_text()
    for old, new in edits:
        assert text.count(old) == 1
        text = text.replace(old, new)
    (folder / MODEL.name).write_text(text)
    for command in (f"spin -a {MODEL.name}", "cc -w -DSAFETY -DNOREDUCE -o pan pan.c", "./pan -n"):
        done = subprocess.run(
            command.split(),
            cwd=folder,
            preexec_fn=cap_memory,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_ends_agree_and_no_key_is_used_twice_or_too_early(tmp_path):
    report = search(tmp_path)
    assert "errors: 0" in report, report
    assert not re.search("not completed|too small|out of memory", report), report
    assert int(re.search(r"(\d+) states, stored", report)[1]) > 1_000_000


def test_a_sleeper_wedges_if_it_does_not_doubt_a_parent_whose_frame_it_cannot_open(tmp_path):
    report = search(tmp_path, ONLY_SLEEPERS, (":: me == CHILD -> doubt()", ""))
    assert "assertion violated (rounds<" in report, report


@pytest.mark.parametrize(
    ("edit", "history"),
    [
        pytest.param(("((key) + 1)", "(key)"), "used", id="an update keeps the key"),
        pytest.param(
            ("prepare_update(); send(update", "prepare_update(); switch_key(); send(update"),
            "held",
            id="a node switches before its peer knows",
        ),
    ],
)
def test_a_misused_key_is_found(tmp_path, edit, history):
    report = search(tmp_path, edit)
    assert re.search(rf"assertion violated .*{history}\[", report), report

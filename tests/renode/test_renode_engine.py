# SPDX-License-Identifier: Apache-2.0
"""Each way in which Renode or an image can fail gives one message that names the cause."""

from pathlib import Path

import pytest

from hopseal.errors import HopsealError
from hopseal.sim import renode
from hopseal.sim.plan import Channel, Node, Plan, Position

ARM_ELF_HEADER = b"\x7fELF\x01\x01".ljust(18, b"\0") + b"\x28\x00"
EMPTY_ARM_ELF = ARM_ELF_HEADER.ljust(52, b"\0")


def run_one_node(folder: Path, image: bytes | None = EMPTY_ARM_ELF) -> None:
    firmware = folder / "image.elf"
    if image is not None:
        firmware.write_bytes(image)
    node = Node(0, "a.log", bytes(8), Position(0, 0, 0), 0, 0, b"\xff" * 4096, firmware)
    renode.run(Plan(1_000_000, 1, Channel(), (node,)), folder / "out", lambda _: None)


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Put a shell script in Renode's place."""

    def install(script: str) -> None:
        program = tmp_path / "renode"
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=":")

    return install


def test_renode_is_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOPSEAL_RENODE", str(tmp_path / "nowhere"))
    with pytest.raises(HopsealError, match=r"Renode is neither on PATH nor in .*nowhere"):
        run_one_node(tmp_path)


def test_renode_dies_and_its_logs_are_kept(tmp_path, stand_in):
    stand_in("echo last > node0.log; echo 'hopseal: progress 250000'; echo 'Out of memory'")
    with pytest.raises(HopsealError, match=r"stopped at 0\.250 s .*: Out of memory"):
        run_one_node(tmp_path)
    assert (tmp_path / "out" / "a.log").read_text() == "last\n"


def test_a_long_script_error_does_not_wait_for_the_prompt(tmp_path, stand_in):
    stand_in("echo 'There was an error executing command'; seq 20; sleep 60; echo waited")
    with pytest.raises(HopsealError, match=r"19 \| 20$"):
        run_one_node(tmp_path)


@pytest.mark.parametrize("script", ["sleep 60", "yes 'hopseal: progress 0'"])
def test_renode_hangs(tmp_path, stand_in, monkeypatch, script):
    stand_in(script)
    monkeypatch.setattr(renode, "PATIENCE_S", 0.1)
    with pytest.raises(HopsealError, match="Renode hung"):
        run_one_node(tmp_path)


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (None, "cannot read the image"),
        (b"", "is not an ELF image"),
        (b"\x7fELF\x02\x01" + bytes(58), "is not an ELF image"),
        (ARM_ELF_HEADER, "is a damaged ELF file"),
    ],
    ids=["missing", "empty", "64-bit", "cut short"],
)
def test_the_image_is_bad(tmp_path, image, message):
    with pytest.raises(HopsealError, match=message):
        run_one_node(tmp_path, image)

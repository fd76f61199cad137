# SPDX-License-Identifier: Apache-2.0
"""The Zephyr image under the real MCUboot, in Renode. CI cannot build either."""

import elf_image
import pytest
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from layouts import SINK, node, write

from hopseal.firmware import image, signing
from hopseal.sim import bootloader

CHAIN = [SINK, node("router", [13, 0]), node("leaf", [26, 0], "leaf")]
CHANNEL = {"exponent": 5, "shadowing_db": 0, "fading_db": 1}
CONFIG = {"reading_interval": "1min", "poll_interval": "5s"}


@pytest.fixture
def update_leaf(simulate, sysbuild, tmp_path):
    """Roll the same build out under a higher version, with some functions replaced."""
    elf, key_file = sysbuild

    def run(duration, events=(), **code):
        built = signing.read(elf.with_name("zephyr.signed.bin"))
        flash, names = bootloader.flash_of(elf), elf_image.symbols(elf)
        start = flash.index(built.data)
        body = bytearray(built.data)
        for name, instructions in code.items():
            at = (names[name] & ~1) - start
            body[at : at + len(instructions)] = instructions
        end = signing.HEADER_SIZE + int.from_bytes(built.data[12:16], "little")
        (tmp_path / "new.bin").write_bytes(
            signing.make(
                bytes(body[signing.HEADER_SIZE : end]),
                image.Version(9),
                built.label.application,
                built.label.board,
                load_pem_private_key(key_file.read_bytes(), None),
            )
        )
        events = [{"at": "40s", "update": {"image": "new.bin", "nodes": "leaf"}}, *events]
        keys = {"gateway": True, "channel": CHANNEL, "config": CONFIG, "events": events}
        return simulate(write(tmp_path / "s.yaml", CHAIN, duration=duration, **keys), elf)

    return run


def states(run):
    return [event["state"] for event in run.events("leaf", "update")]


def test_a_leaf_two_hops_out_takes_an_image_and_keeps_it_and_its_settings(update_leaf):
    events = [
        {"at": "30s", "console": {"node": "leaf", "line": "hopseal settings set max_neighbors 7"}},
        {"at": "3min", "reboot": "leaf"},
        {"at": "17min", "reboot": "leaf"},
        {"at": "18min", "console": {"node": "leaf", "line": "hopseal settings get max_neighbors"}},
    ]
    run = update_leaf("19min", events)

    assert run.summary["updates"][0]["nodes"] == {"leaf": "updated"}
    assert run.nodes["leaf"]["parent"] == "router"
    assert states(run)[-3:] == ["trial", "running", "running"]
    assert run.events("leaf", "setting")[-1]["value"] == 7


@pytest.mark.parametrize(
    ("duration", "code"),
    [
        ("50min", {"hopseal_radio_send": elf_image.RETURN_ZERO}),
        ("20min", {"z_cstart": elf_image.SPIN_MASKED}),
    ],
    ids=["never joins", "hangs before its first line"],
)
def test_a_leaf_goes_back_from_an_image_that(update_leaf, duration, code):
    run = update_leaf(duration, **code)

    assert run.summary["updates"] == [
        {"version": "9.0.0", "result": "halted", "nodes": {"leaf": "reverted"}}
    ]
    assert run.nodes["leaf"]["last_delivered_s"] > run.events("leaf", "boot")[-1]["at"]

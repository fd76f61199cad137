# SPDX-License-Identifier: Apache-2.0
"""A wrong image is refused with its own reason: by the tools, and by a node that gets past them."""

import dataclasses
import signal

import pytest
from intelhex import IntelHex
from live_site import HOPSEAL, LiveSite, wait_until
from virtual_site import CHAIN, row, tell

from hopseal import cli
from hopseal.firmware import image, signing
from hopseal.gateway.update import messages, pages
from hopseal.gateway.update.rollout import Wish
from hopseal.sim import network

KEY, OTHER_KEY = network.firmware_key(1), network.firmware_key(2)
LATE = {"update": {"bytes": 4096, "version": "9"}}
"""Only a scenario with such an event gives its nodes a bootloader."""


def made(version=(1,), application="hopseal-sensor", board="host", key=KEY, size=5000, **more):
    return signing.make(bytes(size), image.Version(*version), application, board, key, **more)


GOOD = made()
IN_THE_FILE = [
    ("truncated", GOOD[:3000]),
    ("truncated", GOOD[:-1]),
    ("truncated", GOOD[:20]),
    ("altered", GOOD[:2000] + b"\x01" + GOOD[2001:]),
    ("altered", GOOD[:20] + b"\x07" + GOOD[21:]),
    ("foreign", made(key=OTHER_KEY, labelled_key=signing.key_info(KEY))),
    ("foreign", GOOD[:-1] + bytes([GOOD[-1] ^ 1])),
    ("unsupported", b"\x7fELF" + GOOD[4:]),
    ("unsupported", made(application="x" * 65)),
]
FOR_THE_NODE = [
    ("foreign", made(key=OTHER_KEY)),
    ("other_board", made(board="xiao_ble")),
    ("other_application", made(application="valve")),
    ("older", made((0, 1, 9))),
    ("older", made((0, 2))),
    ("too_big", made(size=480_000)),
]


@pytest.mark.parametrize(("reason", "data"), IN_THE_FILE, ids=[each[0] for each in IN_THE_FILE])
def test_the_command_refuses_a_file(tmp_path, capsys, reason, data):
    (tmp_path / "image.bin").write_bytes(data)

    assert cli.main(["update", "--check", str(tmp_path / "image.bin")]) == 1
    assert f"({reason})" in capsys.readouterr().err


def test_a_hex_file_and_a_padded_one_give_the_same_image(tmp_path):
    records = IntelHex()
    records.frombytes(GOOD, offset=0xC000)
    records.write_hex_file(tmp_path / "image.HEX")
    (tmp_path / "padded.bin").write_bytes(GOOD.ljust(0x76000, b"\xff"))

    assert signing.read(tmp_path / "image.HEX").data == GOOD
    assert signing.read(tmp_path / "padded.bin").data == GOOD


def test_the_gateway_and_the_node_each_refuse(tmp_path, host_program):
    def refusal(site, number, offered):
        rollout = site.roll_out(Wish(offered, number, (site.eui64["router"],)))
        while not rollout.is_over:
            yield site.now + 1
        return rollout.targets[0].state, rollout.targets[0].pages

    def story(site):
        yield 30
        good = image.parse(GOOD)
        for number, (reason, data) in enumerate(FOR_THE_NODE, 1):
            assert (yield from refusal(site, number, image.parse(data))) == (reason, 0)
        # A gateway that has been tampered with describes each as the good one.
        for number, (reason, data) in enumerate(IN_THE_FILE + FOR_THE_NODE[:-1], 100):
            label = good.label
            if reason == "foreign":
                label = dataclasses.replace(label, digest=image.parse(data).label.digest)
            state, fetched = yield from refusal(site, number, image.Image(data, label, b""))
            assert (number, state, fetched > 0) == (number, reason, True)

    events = [LATE | {"at": "19min"}]
    site = tell(story, tmp_path, row(sink="sink", router="router"), duration="1141s", events=events)
    assert len(site.events("router", "boot")) == 1


def test_requests_and_answers_that_are_malformed_are_refused():
    held = pages.Pages(GOOD)
    request = b"\x81\x00\x07" + held.root[:4] + b"\x00\x01\x40\xff\xff\xff\xff"

    assert b"".join(part[3:] for part in pages.answer(held, request, busy=False)) == GOOD[:512]
    assert pages.answer(held, request[:-1], busy=False) is None
    assert pages.answer(held, request[:9] + b"\x00" + request[10:], busy=False) is None
    assert pages.answer(held, request[:7] + b"\xff" + request[8:], busy=False) == [b"\x91\x00\x07"]
    for payload in (
        b"",
        b"\x02",
        b"\x01\x62\x1b[\x00\x00\x40",
        b"\x01\x7b" + b"\xff" * 8,
        b"\xc2" * 99,
    ):
        assert messages.answer_in(payload) is None


def test_a_key_is_private_and_never_overwritten(tmp_path, capsys):
    command = ["firmware-key", "--network", str(tmp_path)]

    assert cli.main(command) == 0
    key = (tmp_path / "firmware.pem").read_bytes()
    assert (tmp_path / "firmware.pem").stat().st_mode & 0o077 == 0
    assert "SB_CONFIG_BOOT_SIGNATURE_KEY_FILE" in capsys.readouterr().out
    assert cli.main(command) == 1
    assert (tmp_path / "firmware.pem").read_bytes() == key


def test_the_command_is_stopped_resumed_and_outlasts_its_gateway(tmp_path, host_program):
    (tmp_path / "new.bin").write_bytes(made(size=20_000))
    with LiveSite(tmp_path) as site:
        site.simulate(CHAIN, gateway=True, events=[LATE | {"at": "59min"}])
        gateway = site.gateway("sink")
        words = "update", tmp_path / "new.bin", "leaf", "--network", site.network
        first = site.start(*words)
        first.says("leaf: fetching")
        first.send_signal(signal.SIGTERM)
        first.says("Stopped.")
        wait_until(lambda: '"paused"' in (site.out / "leaf.log").read_text())

        second = site.start(*words)
        second.says("leaf: ")
        assert "another update is running" in site.run(*HOPSEAL, *words).stderr
        gateway.terminate()
        gateway.wait()
        site.gateway("sink")
        assert second.wait(300) == 0, second.said()
        assert "Done: 1 updated." in second.said()

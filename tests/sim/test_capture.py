# SPDX-License-Identifier: Apache-2.0
"""Wireshark, an independent implementation, reads what the nodes sent."""

import os
import re
import subprocess
from pathlib import Path

import pytest

FIELDS = [
    "frame.number",
    "frame.protocols",
    "wpan.fcs_ok",
    "wpan.frame_type",
    "wpan.security",
    "wpan.key_number",
    "wpan.decrypt_error",
    "udp.dstport",
    "udp.checksum.status",
    "6lowpan.frag.size",
    "_ws.malformed",
    "data.data",
]
DATA, COMMAND = 1, 3
HANDSHAKE, READINGS, CONTROL = "61616", "61617", "61618"
TRUE = ("1", "True")


def dissect(capture: Path, config: Path) -> list[dict[str, str]]:
    command = ["tshark", "-n", "-r", capture, "-o", "udp.check_checksum:TRUE", "-T", "fields"]
    # Left to guess, Wireshark takes some random handshake bytes for DNS.
    command += ["-d", f"udp.port=={HANDSHAKE}-{CONTROL},data"]
    result = subprocess.run(
        command + [f"-e{field}" for field in FIELDS],
        env=os.environ | {"WIRESHARK_CONFIG_DIR": str(config)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return [dict(zip(FIELDS, row.split("\t"), strict=True)) for row in result.stdout.splitlines()]


@pytest.fixture(scope="session")
def frames(star5):
    return dissect(star5.folder / "air.pcap", star5.folder)


@pytest.fixture(scope="session")
def secured(star5, frames, image_kind):
    if image_kind == "zephyr" and not (star5.folder / "ieee802154_keys").exists():
        pytest.skip("this image has no key log: build it with -DEXTRA_CONF_FILE=debug.conf")
    found = [frame for frame in frames if frame["wpan.security"] in TRUE]
    assert len(found) > 130
    return found


def test_every_frame_is_captured_with_a_good_fcs(star5, frames):
    assert len(frames) == len((star5.folder / "air.csv").read_text().splitlines()) - 1
    assert [frame for frame in frames if frame["wpan.fcs_ok"] not in TRUE] == []


def test_every_secured_frame_decrypts(secured):
    assert [f for f in secured if f["wpan.decrypt_error"] or not f["wpan.key_number"]] == []
    assert len({frame["wpan.key_number"] for frame in secured}) >= 12


def test_every_secured_data_frame_holds_6lowpan_and_udp(secured):
    # A poll is a MAC command and has no payload.
    data = [frame for frame in secured if int(frame["wpan.frame_type"], 0) != COMMAND]
    assert [f for f in data if ":6lowpan" not in f["frame.protocols"] or f["_ws.malformed"]] == []
    # Of a fragmented datagram, only the frame that completes it shows its UDP header.
    whole = [frame for frame in data if frame["udp.dstport"] or not frame["6lowpan.frag.size"]]
    assert {frame["udp.dstport"] for frame in whole} == {HANDSHAKE, READINGS, CONTROL}
    assert {frame["udp.checksum.status"] for frame in whole} == {"1"}


def test_only_handshakes_and_wake_up_frames_go_unsecured(frames):
    data = [frame for frame in frames if int(frame["wpan.frame_type"], 0) == DATA]
    unsecured = [frame for frame in data if frame["wpan.security"] not in TRUE]
    others = [f for f in unsecured if not re.fullmatch("01[0-9a-f]{4}", f["data.data"])]
    assert {frame["udp.dstport"] for frame in others} == {HANDSHAKE}


def test_without_the_keys_no_reading_can_be_seen(star5, tmp_path):
    ports = {frame["udp.dstport"] for frame in dissect(star5.folder / "air.pcap", tmp_path)}
    assert HANDSHAKE in ports
    assert READINGS not in ports

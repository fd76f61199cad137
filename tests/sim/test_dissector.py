# SPDX-License-Identifier: Apache-2.0
"""The Lua dissector reads what the nodes really sent, and agrees with their consoles."""

import os
import re
import struct
import subprocess
from pathlib import Path

import cbor2
import pytest

from hopseal import wireshark

HANDSHAKE, READINGS, CONTROL = 61616, 61617, 61618
SCENARIO = """
duration: 100s
channel: {exponent: 5, shadowing_db: 0, fading_db: 0}
config: {reading_interval: 5s, key_update_interval: 20s}
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: router, at: [13, 0, 0]}
  - {name: leaf, at: [26, 0, 0], role: leaf, config: {poll_interval: 3s}}
  - {name: thief, at: [0, 5, 0]}
events:
  - {at: 30s, challenge: {nodes: router, value: "00112233445566778899"}}
  - {at: 45s, send: {from: sink, to: router, bytes: 2, count: 2}}
  - {at: 50s, send: {from: sink, to: router, bytes: 300}}
  - {at: 60s, revoke: thief}
"""


def dissect(folder: Path, *names: str) -> list[dict[str, str]]:
    """Run the command that `hopseal sim` prints."""
    fields = ["_ws.expert.message", *(f"hopseal.{name}" for name in names)]
    command = wireshark.tshark_command(folder, True) + " -n -Y hopseal -T fields"
    result = subprocess.run(
        command + "".join(f" -e {field}" for field in fields),
        shell=True,
        env=os.environ | {"LC_ALL": "C"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0 and "Lua" not in result.stderr, result.stderr
    rows = (row.split("\t") for row in result.stdout.splitlines())
    return [dict(zip(("complaint", *names), row, strict=True)) for row in rows]


@pytest.fixture(scope="module")
def run(simulate, tmp_path_factory, host_program):
    path = tmp_path_factory.mktemp("dissector") / "it's all here.yaml"
    path.write_text(SCENARIO)
    return simulate(path, None)


@pytest.fixture(scope="module")
def messages(run):
    names = "handshake control reading boot seq celsius challenge signature method suite g_x"
    names += " broadcast_key poll_ms list_version list_size list_part parent depth dbm quality rssi"
    return dissect(run.folder, *names.split(), "traffic")


def seen(messages, *names: str, **where: str) -> set[tuple[str, ...]]:
    chosen = (m for m in messages if m[names[0]] and where.items() <= m.items())
    return {tuple(message[name] for name in names) for message in chosen}


def test_every_message_is_understood(messages):
    assert [message for message in messages if message["complaint"]] == []
    assert seen(messages, "handshake") >= {(kind,) for kind in "1234"}
    assert seen(messages, "control") == {(kind,) for kind in "1234567"}
    assert seen(messages, "method", "suite") == {("0", "2")}
    assert {len(key) for (key,) in seen(messages, "g_x")} == {64}


def test_test_traffic_shows_its_numbers(messages):
    assert seen(messages, "traffic") == {("0",), ("1",), ("2",)}


def test_readings_are_those_that_the_sink_printed(run, messages):
    printed = {(e["boot"], e["seq"], e["celsius"]) for e in run.events("sink", "reading")}
    readings = seen(messages, "boot", "seq", "celsius", reading="1")
    assert len(printed) > 30
    assert printed <= {(int(boot), int(seq), float(celsius)) for boot, seq, celsius in readings}


def test_a_signed_reading_covers_the_challenge(messages):
    for kind in "23":
        assert seen(messages, "challenge", reading=kind) == {("00112233445566778899",)}
    assert {len(signature) for (signature,) in seen(messages, "signature")} == {128}


def test_statuses_are_those_that_the_sink_printed(run, messages):
    names = ("parent", "depth", "dbm", "quality")
    printed = {tuple(str(event[name]) for name in names) for event in run.events("sink", "status")}
    assert len(printed) >= 3
    assert printed <= seen(messages, *names)


def test_hellos_carry_logged_keys_and_the_leaf_s_interval(run, messages):
    keys = {event["key"] for name in run.nodes for event in run.events(name, "key")}
    sent = {key for (key,) in seen(messages, "broadcast_key")}
    assert len(sent) >= 4 and sent <= keys
    assert seen(messages, "poll_ms") == {("0",), ("3000",)}


def test_reports_give_strengths_that_a_radio_can_hear(messages):
    strengths = [int(dbm) for (each,) in seen(messages, "rssi") for dbm in each.split(",")]
    assert strengths and all(-102 <= dbm <= -50 for dbm in strengths)


def dissect_payloads(folder: Path, payloads: list[tuple[int, bytes]], *names: str):
    """Wrap each payload in UDP and IPv6, in a capture of link type 229."""
    capture = struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 65535, 229)
    for port, payload in payloads:
        udp = struct.pack(">4H", port, port, 8 + len(payload), 1) + payload
        packet = struct.pack(">IHBB15xB15xB", 6 << 28, len(udp), 17, 64, 1, 2) + udp
        capture += struct.pack("<8xII", len(packet), len(packet)) + packet
    (folder / "air.pcap").write_bytes(capture)
    wireshark.copy_dissector(folder)
    return dissect(folder, *names)


def sequence(*items: object) -> bytes:
    return b"".join(map(cbor2.dumps, items))


def test_rare_messages_are_read_and_damaged_ones_are_marked(tmp_path):
    whole = [
        (CONTROL, sequence(8, 2**32 - 1)),
        (CONTROL, sequence(7, bytes(8), 2, -8, 90, 0, 5, 6, {6: 300})),
        (HANDSHAKE, bytes([0x70, 9, 2])),
        (READINGS, cbor2.dumps([1, 2**32 - 1, 0, -1234])),
    ]
    damaged = [(port, data[:size]) for port, data in whole for size in range(1, len(data))]
    damaged += [(port, b"\xff" * 9) for port in (HANDSHAKE, READINGS, CONTROL)]
    damaged += [(CONTROL, sequence(99)), (CONTROL, sequence(8, -1)), (READINGS, b"\x84\x09")]
    names = ("mic_failures", "reason", "count", "refusal", "celsius")
    rows = dissect_payloads(tmp_path, whole + damaged, *names)
    assert [{key: value for key, value in row.items() if value} for row in rows[: len(whole)]] == [
        {"mic_failures": "4294967295"},
        {"reason": "6", "count": "300"},
        {"refusal": "2"},
        {"celsius": "-12.34"},
    ]
    complaints = [row["complaint"] for row in rows[len(whole) :]]
    assert complaints == ["Malformed Hopseal message"] * len(damaged)


def test_a_list_without_a_link_and_the_sink_in_a_hello_are_read(tmp_path):
    hello = sequence(1, False, 0, 1, bytes(16), 0, 0, 0, 0, 1, bytes(range(8)))
    payloads = [
        (HANDSHAKE, b"\xa0\0" + sequence(3, 56)),
        (HANDSHAKE, b"\xb0\0" + sequence(3, 56, 58, b"\x12\x34")),
        (CONTROL, hello),
    ]
    rows = dissect_payloads(tmp_path, payloads, "list_offset", "list_part", "sink")
    assert [{key: value for key, value in row.items() if value} for row in rows] == [
        {"list_offset": "56"},
        {"list_offset": "56", "list_part": "1234"},
        {"sink": "0001020304050607"},
    ]


def test_the_prefix_is_read_in_an_offer_its_answer_and_a_status(tmp_path):
    prefix = bytes.fromhex("fd01020304050607")
    status = sequence(7, bytes(8), 2, -8, 90, 0, 5, 6, {}, 1, 0, False, 0, 2, 0, 0, -92, prefix)
    payloads = [sequence(16, prefix, 0), sequence(17, prefix, 7), status]
    rows = dissect_payloads(tmp_path, [(CONTROL, each) for each in payloads], "prefix", "token")
    assert [(row["complaint"], row["prefix"], row["token"]) for row in rows] == [
        ("", prefix.hex(), token) for token in ("0x00000000", "0x00000007", "")
    ]


def test_the_counters_have_the_firmware_s_names(run):
    header = (Path(__file__).parents[2] / "include" / "hopseal" / "counters.h").read_text()
    table = (run.folder / wireshark.DISSECTOR).read_text().split("REASONS = {")[1].split("}")[0]
    assert ["none", *re.findall(r'"(\w+)"', table)] == re.findall(r"X\([A-Z_]+, (\w+)\)", header)


def test_sleeping_routers_are_understood(simulate):
    run = simulate("battery4.yaml", None, "--set=duration=55min")
    messages = dissect(run.folder, "control", "wake_ms", "sleeping_depth", "depth", "window_us")
    assert [message for message in messages if message["complaint"]] == []
    assert seen(messages, "wake_ms", "control") == {("500", "1"), ("500", "6")}
    assert seen(messages, "sleeping_depth", "depth") >= {("1", "-1"), ("2", "-1")}
    assert 0 < max(int(us) for (us,) in seen(messages, "window_us")) < 500_000

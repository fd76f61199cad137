# SPDX-License-Identifier: Apache-2.0
"""Every instruction that a flood of message_1 costs the real firmware, frame handling included."""

import dataclasses
import struct

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from hopseal.bench import trace
from hopseal.bench.costs import MIPS
from hopseal.sim import network, plan, renode, runner
from hopseal.sim.console import History
from hopseal.sim.scenario import Scenario
from hopseal.sim.timeline import Timeline
from hopseal.units import SECOND

SCENARIO = """
duration: 27s
channel: {shadowing_db: 0, fading_db: 0}
config: {reading_interval: 2s, key_update_interval: 8s}
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: member, at: [10, 0, 0]}
"""
START, END, SPACING = 5 * SECOND, 25 * SECOND, SECOND // 100
PORT = 61616
G_X = ec.derive_private_key(7, ec.SECP256R1()).public_key().public_numbers().x.to_bytes(32, "big")


def link_local(eui64: bytes) -> bytes:
    return b"\xfe\x80" + bytes(6) + bytes([eui64[0] ^ 2]) + eui64[1:]


def message_1(source: bytes, destination: bytes, number: int) -> bytes:
    body = bytes([0x10, number % 256]) + bytes(12) + b"\x00\x02\x58\x20" + G_X + b"\x00"
    summed = link_local(source) + link_local(destination)
    summed += struct.pack(">5H", 17, len(body) + 8, PORT, PORT, len(body) + 8) + body + b"\x00"
    checksum = 0xFFFF - sum(struct.unpack(f">{len(summed) // 2}H", summed)) % 0xFFFF
    header = struct.pack("<HBH", 0xDC61, number % 256, network.PAN_ID)
    header += destination[::-1] + source[::-1]
    return header + b"\x7e\x33\xf3\x00" + struct.pack(">H", checksum) + body


def test_a_flood_takes_under_a_twentieth_of_the_cpu(image, tmp_path):
    path = tmp_path / "flood.yaml"
    path.write_text(SCENARIO, "utf-8")
    scenario = Scenario(path)
    sink, member = nodes = network.provision(scenario, [image, image])
    quiet = runner.make_plan(scenario, Timeline(scenario), nodes)
    flood = [
        plan.Inject(
            at,
            plan.Position(0, 10, 0),
            0,
            # By turns from the neighbour's address and from a new one.
            message_1(member.eui64 if n % 2 else struct.pack(">HIH", 0x0266, n, 1), sink.eui64, n),
        )
        for n, at in enumerate(range(START, END, SPACING))
    ]
    actions = tuple(sorted([*quiet.actions, *flood], key=lambda action: action.time_us))
    probe = plan.Probe(MIPS, turns=True)
    renode.run(dataclasses.replace(quiet, actions=actions, probe=probe), tmp_path, lambda _: None)

    turns = trace.between(trace.read(tmp_path / "node0.turns"), START, END)
    share = trace.instructions(turns) / (MIPS * (END - START))
    seen = History.read(tmp_path / sink.log_name)
    print(f"CPU {share:.2%}, {seen.counters}")
    assert seen.counters["cookie_needed"] + seen.counters.get("rate_limited", 0) > 1500
    assert len(seen.reported) >= len(History.read(tmp_path / member.log_name).made) - 1 > 10
    assert seen.updates[member.eui64.hex()] >= 2
    if share >= 0.05 and "assert_post_action" in trace.functions(image).values():
        pytest.xfail(f"with Zephyr's asserts, the image misses the 5% target: {share:.1%}")
    assert share < 0.05

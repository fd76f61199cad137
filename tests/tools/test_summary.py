# SPDX-License-Identifier: Apache-2.0
"""The summary, from files whose right answers are worked out by hand."""

import json
import struct
from pathlib import Path

import pytest

from hopseal.errors import HopsealError
from hopseal.sim import network, runner
from hopseal.sim.console import History
from hopseal.sim.latency import Latency
from hopseal.sim.run import Run
from hopseal.sim.scenario import Scenario
from hopseal.sim.summary import Keys, Readings, Summary, summarise
from hopseal.sim.timeline import Timeline

SINK, ONE, TWO = (f"024853000000000{n}" for n in (1, 2, 3))
# With the 6 bytes of PHY header, each of these is 1,600 us on the air, and the ACK 352 us.
TO_SINK = (b"\x69\xdc\0SH" + bytes.fromhex(SINK)[::-1]).ljust(44, b"\0")
UNSECURED_TO_SINK = b"\x61" + TO_SINK[1:]
POLL = b"\x6b" + TO_SINK[1:]
BROADCAST = b"\x49\xd8\0SH\xff\xff".ljust(44, b"\0")
ACK = b"\x02\0\0\0\0"


def line(seconds: float, event: str, **fields: object) -> str:
    fields = {key.rstrip("_"): value for key, value in fields.items()}
    return f"[{seconds:14.6f}] {json.dumps({'event': event, **fields})}\n"


def made(seconds: float, seq: int, boot: int = 1) -> str:
    return line(seconds, "made", boot=boot, seq=seq)


def reading(seconds: float, seq: int, boot: int = 1, sender: str = ONE) -> str:
    return line(seconds, "reading", from_=sender, boot=boot, seq=seq)


def link(peer: str, *states: str) -> list[str]:
    return [line(1, "link", peer=peer, state=state) for state in states]


def summary_of(path: Path, logs: list[list[str]], frames=(), radio: str = "") -> Summary:
    """Write an engine's files beside the scenario. A frame is (seconds, node, dBm, bytes)."""
    out = path.parent
    scenario = Scenario(path)
    nodes = network.provision(scenario, [None] * len(logs))
    for node, log in zip(nodes, logs, strict=True):
        (out / node.log_name).write_text("".join(log))
    (out / "air.pcap").write_bytes(
        struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 127, 195)
        + b"".join(struct.pack("<4I", s, 0, len(f), len(f)) + f for s, _, _, f in frames if f)
    )
    rows = "".join(f"{seconds * 10**6},{node},{dbm}\n" for seconds, node, dbm, _ in frames)
    (out / "air.csv").write_text("time_us,node,dbm\n" + rows)
    (out / "radio.csv").write_text("node,listen_us,transmit_us\n" + radio)
    histories = [History.read(out / node.log_name) for node in nodes]
    return summarise(Run("host", scenario, Timeline(scenario), nodes, histories), out)


def test_readings_count_from_measure_from_until_15_s_before_the_end(pair):
    sink = [reading(6, 0), reading(11, 1), reading(12, 1), reading(59, 3), reading(59.5, 4)]
    one = [made(5, 0), made(10, 1), made(20, 2), made(44.9, 3), made(45, 4)]
    summary = summary_of(pair("measure_from: 10s"), [sink, one])
    assert summary.readings == Readings(made=3, delivered=2, duplicates=1, destroyed=0)
    assert summary.readings.latency_s == Latency(median=7.55, p99=14.1, max=14.1)
    assert (summary.all_reporting_s, summary.nodes["one"].last_delivered_s) == (6, 59.5)


def test_only_a_reading_lost_just_before_its_nodes_reboot_is_destroyed(pair):
    one = [made(20, 0), made(29, 1), made(29.9, 2), made(30.5, 0, boot=2), made(32, 1, boot=2)]
    summary = summary_of(pair("events: [{at: 30s, reboot: one}]"), [[reading(29.1, 1)], one])
    assert summary.readings == Readings(made=5, delivered=1, duplicates=0, destroyed=1)


def test_strangers_and_the_revoked_stay_out_of_the_totals_but_show_on_their_own(pair):
    more = "  - {name: two, at: [0, 1, 0], credential: foreign}\nevents: [{at: 20s, revoke: one}]"
    sink = [reading(11, 0), reading(12, 0, sender=TWO)]
    summary = summary_of(pair(more), [sink, [made(10, 0), made(30, 1)], [made(10, 0)]])
    assert summary.readings == Readings(made=1, delivered=1)
    assert [(node.made, node.delivered) for node in summary.nodes.values()][1:] == [(2, 1), (1, 1)]


def test_one_silent_member_means_that_not_all_are_reporting(pair):
    summary = summary_of(pair("  - {name: two, at: [0, 1, 0]}"), [[reading(2, 0)], [], []])
    assert summary.all_reporting_s is None


def test_a_key_counts_once_and_only_when_both_ends_have_it(pair):
    sink = link(ONE, "up", "updated", "rekeyed", "failed", "updated")
    one = [*link(SINK, "up", "updated", "down", "up"), line(2, "parent", peer=SINK)]
    summary = summary_of(pair(), [sink, one])
    assert summary.keys == Keys(handshakes=2, updates=1)
    assert (summary.nodes["one"].parent, summary.nodes["one"].keys) == ("sink", 3)


def test_energy_follows_the_power_and_air_time_of_each_frame(pair):
    frames = [
        (5, 1, 8, TO_SINK),
        (10, 1, 0, TO_SINK),
        (11, 1, -20, TO_SINK),
        (12, 1, 0, UNSECURED_TO_SINK),
        (13, 1, 0, POLL),
        (14, 0, 0, BROADCAST),
        (15, 0, 0, ACK),
        (16, -1, 20, TO_SINK),
    ]
    logs = [[], [line(1, "parent", peer=SINK)]]
    summary = summary_of(pair("measure_from: 10s"), logs, frames, "1,592000,8000\n")
    assert summary.air.data_radiated_uj == pytest.approx(1.6 * (1 + 0.01 + 1))
    assert summary.air.data_charge_uc == pytest.approx(1.6 * (6.4 + 4.3 + 6.4))
    assert summary.air.total_radiated_uj == pytest.approx(1.6 * 4.01 + 0.352)
    assert summary.air.total_charge_uc == pytest.approx(1.6 * (4 * 6.4 + 4.3) + 0.352 * 6.4)
    one = summary.nodes["one"]
    assert (one.tx_dbm, one.radio_on_fraction) == (-20, 0.01)
    sending = 0.0016 * (16.4 + 3 * 6.4 + 4.3)
    assert one.energy_mj == pytest.approx(3 * (sending + 0.592 * 6.53 + 59.4 * 0.0032))


def test_power_changes_are_those_of_the_link_to_the_parent(pair):
    changes = [(5, SINK, 0), (11, SINK, -4), (12, SINK, -4), (13, TWO, 8), (14, SINK, -8)]
    one = [line(1, "parent", peer=SINK)] + [line(t, "power", peer=p, dbm=d) for t, p, d in changes]
    assert summary_of(pair("measure_from: 10s"), [[], one]).nodes["one"].power_changes == 2


def test_noise_around_events_is_ignored(pair):
    one = [
        "no time stamp\n",
        '[      1.000000] {"event":"made","boot":1,"se\n',
        '[      2.000000] {"event":"made","boot":[],"seq":0}\n',
        '[      3.000000] {"event":"future"}\n',
        '[      4.000000] uart:~$ \x1b[m{"event":"made","boot":1,"seq":7,"new":1} more\r\n',
        '[      5.000000] {"event":"ma{"event":"boot","firmware":"bare"}\n',
        line(6, "counters", counters={"replay": 2}),
    ]
    node = summary_of(pair(), [[], one]).nodes["one"]
    assert (node.made, node.firmware, node.counters) == (1, "bare", {"replay": 2})


def test_a_capture_that_disagrees_with_its_table_is_an_error(pair):
    with pytest.raises(HopsealError, match="is damaged"):
        summary_of(pair(), [[], []], [(1, 0, 0, ACK), (2, 0, 0, b"")])


def test_the_key_table_has_each_well_formed_key_once():
    logs = [History(keys=[("AB" * 16, 1), ('"', 2)]), History(keys=[("ab" * 16, 1)])]
    assert runner.key_table(logs) == f'"{"ab" * 16}","1","No hash"\n'

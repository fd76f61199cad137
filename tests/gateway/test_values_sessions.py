# SPDX-License-Identifier: Apache-2.0
"""Sessions come and go with the gateway, and no sample is lost or taken on trust meanwhile."""

import contextlib
import math
import random
from decimal import Decimal

import cbor2
import pytest
from virtual_site import CHAIN, tell

from hopseal.gateway.model import Value
from hopseal.gateway.sealed import messages
from hopseal.sim.console import read_events

QUICK = {"poll_interval": "1s", "reading_interval": "10s"}
TEMPERATURES = "SELECT verified FROM readings WHERE node = ? AND name = 'temperature'"


def assert_every_sample_is_stored(site, name):
    rows = site.query("SELECT seq FROM readings WHERE node = ? AND verified", site.eui64[name])
    last = site.events(name, "made")[-3]["sample"]
    assert {seq for (seq,) in rows} >= set(range(last))


def test_plain_readings_are_unverified_until_their_samples_replace_them(tmp_path, host_program):
    def story(site):
        credential, site.identity = site.identity, None
        yield 2 * 3600
        assert site.query(TEMPERATURES, site.eui64["leaf"])[15:18] == [(0,)] * 3
        assert (yield from site.ask("leaf", {"led": True})).reason == "no_credential"
        site.kill()
        site.identity = credential
        site.start()

    config = QUICK | {"reading_interval": "1min"}
    site = tell(story, tmp_path, CHAIN, duration="140min", config=config)
    assert_every_sample_is_stored(site, "leaf")
    assert set(site.query(TEMPERATURES, site.eui64["leaf"])) == {(1,)}


def test_after_a_restart_the_sessions_come_back_two_a_second(tmp_path, host_program):
    ring = [(6 * math.cos(turn), 6 * math.sin(turn)) for turn in range(20)]
    nodes = [CHAIN[0], *({"name": f"n{n}", "at": [x, y, 0]} for n, (x, y) in enumerate(ring))]

    def story(site):
        yield 120
        site.kill()
        site.start()

    site = tell(story, tmp_path, nodes, duration="4min", config=QUICK)
    times = sorted(
        at / 1e6
        for node in nodes
        for at, event in read_events(tmp_path / f"{node['name']}.log", ("session",))
        if at > 120e6 and event["state"] == "up"
    )
    assert len(times) == len(nodes)
    assert 120 + 9.5 < times[-1] < 180
    for node in nodes[1:]:
        assert_every_sample_is_stored(site, node["name"])


def test_nodes_keep_their_samples_while_the_disk_fails(tmp_path, host_program):
    def story(site):
        def full():
            raise OSError("No space left on device")

        yield 60
        store = site._store
        store._connection = full
        yield 400
        assert store.failure
        # What waits in the gateway's memory goes with it.
        store._waiting.clear()
        store.failure = None
        del store._connection
        site.kill()
        site.start()

    site = tell(story, tmp_path, CHAIN, duration="15min", config=QUICK)
    for name in ("router", "leaf"):
        assert_every_sample_is_stored(site, name)


VALUES = (Value("temperature", decimals=2), Value("led", boolean=True))
HEAD = {"c": 100, "s": 5}


@pytest.mark.parametrize(
    "record",
    [
        {0: "2", 2: 1},
        {0: "0", 2: math.nan},
        {0: "0", 2: Decimal("0.001")},
        {0: "0", 2: Decimal("1e999999")},
        {0: "0", 2: 1 << 31},
        {0: "0", 4: True},
        {0: "1", 2: 1},
        {0: "0", 2: 1, -3: 1},
        {0: "0", 2: 1, -3: -11},
        {0: ["0"], 2: 1},
    ],
)
def test_a_report_with_one_wrong_record_is_refused_whole(record):
    with pytest.raises(messages.RefusedError):
        messages.report_in(cbor2.dumps([HEAD | {0: "1", 4: True}, record]), VALUES)


def test_a_captured_node_can_only_be_refused():
    report = cbor2.dumps([HEAD | {-3: -2, 0: "0", 2: Decimal("21.5")}, {0: "1", 4: True}])
    greeting = cbor2.dumps([1, 70_000, 100, 2, bytes(8), 1000, 50])
    draw, taken = random.Random(1), 0
    assert [each.sample for each in messages.report_in(report, VALUES).records] == [21.5, True]
    for _ in range(20_000):
        damaged = bytearray(draw.choice((report, greeting)))
        for _ in range(draw.randint(1, 3)):
            damaged[draw.randrange(len(damaged))] = draw.randrange(256)
        with contextlib.suppress(messages.RefusedError):
            assert messages.greeting_in(bytes(damaged)).oldest >= 0
        with contextlib.suppress(messages.RefusedError):
            found = messages.report_in(bytes(damaged), VALUES)
            assert all(0 <= each.tick <= found.clock for each in found.records)
            taken += 1
    assert 100 < taken < 10_000

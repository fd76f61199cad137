# SPDX-License-Identifier: Apache-2.0
"""A gateway through damaged bytes, outages and the loss of a sink, on the host engine."""

import random

import pytest
from virtual_site import CHAIN, row, tell

pytestmark = pytest.mark.usefixtures("host_program")

BACK_WITHIN_S = 10


def test_one_damaged_byte_in_1000_loses_repeats_and_changes_nothing(tmp_path):
    draw, pings, damaged = random.Random(1), [], []

    def noisy(data):
        hit = bytes(b ^ draw.randrange(1, 256) if draw.random() < 1e-3 else b for b in data)
        damaged.extend(a for a, b in zip(data, hit, strict=True) if a != b)
        return hit

    def story(site):
        site.cable = noisy
        yield 30
        for number in range(300):
            pings.append(site.ping(("sink", "router")[number % 2], draw.randint(0, 1228)))
            yield site.now + 0.5

    site = tell(story, tmp_path, CHAIN, duration="200s", config={"reading_interval": "2s"})
    assert len(damaged) > 400
    assert [len(site.answers(ping)) for ping in pings] == [1] * 300
    assert len(site.packets) == 300
    for name in ("router", "leaf"):
        stored = sorted(s.number for s in site.outcome().stored if s.sender == site.eui64[name])
        made = [event["sample"] for event in site.events(name, "made")]
        assert len(made) > 90
        assert stored in (made, made[:-1])


@pytest.mark.parametrize("away_s", [0.3, 2, 4, 6, 60])
@pytest.mark.parametrize("fault", ["cable", "killed"])
def test_traffic_flows_within_10_s_of_a_cables_or_a_gateways_return(tmp_path, fault, away_s):
    def story(site):
        yield 30
        yield from site.reach(["router"], 0.5, 1)
        # The fault strikes in the middle of a packet.
        site.ping("router", 1228)
        yield site.now + 0.05
        if fault == "cable":
            site.cable = lambda _: b""
        else:
            site.kill()
        yield site.now + away_s
        site.cable = lambda data: data
        site.start()
        took = yield from site.reach(["sink", "router"], 0.25, BACK_WITHIN_S)
        print(f"back after {took:.2f} s")
        assert took < BACK_WITHIN_S

    tell(story, tmp_path, CHAIN, duration="110s")


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("away_s", [0, 4, 60])
def test_traffic_flows_within_10_s_of_a_sinks_return(tmp_path, away_s, seed):
    def story(site):
        yield 30
        yield from site.reach(["router"], 0.5, 1)
        yield 40 + away_s + 0.001
        took = yield from site.reach(["sink", "router"], 0.25, 30)
        print(f"back after {took:.2f} s")
        assert took < BACK_WITHIN_S

    outage = [{"at": "40s", "power_off": "sink"}, {"at": f"{40 + away_s}s", "power_on": "sink"}]
    tell(story, tmp_path, CHAIN, duration="140s", seed=seed, events=outage)


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("dying", ["west", "east"])
def test_every_node_is_reachable_within_2_minutes_of_one_of_two_sinks_dying(tmp_path, dying, seed):
    nodes = row(west="sink", a="router", b="router", c="router", d="router", east="sink")
    nodes += [
        {"name": f"{n['name']}1", "role": "leaf", "at": [n["at"][0], 9, 0]} for n in nodes[1:5]
    ]
    members = [node["name"] for node in nodes if node["role"] != "sink"]
    other = {"west": "east", "east": "west"}[dying]

    def story(site):
        yield 120
        yield from site.reach(members, 10, 120)
        assert {site.sink_of(name) for name in members} == {"west", "east"}
        yield 300.001
        took = yield from site.reach(members, 5, 120)
        print(f"all back after {took:.1f} s")
        assert took < 120
        assert {site.sink_of(name) for name in members} == {other}

    events = [{"at": "300s", "power_off": dying}]
    tell(story, tmp_path, nodes, duration="430s", seed=seed, events=events)

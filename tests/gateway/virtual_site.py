# SPDX-License-Identifier: Apache-2.0
"""Stories of a gateway and real nodes on virtual time, so a loaded machine changes no result."""

import contextlib
import json
import random
import sqlite3
import struct
from pathlib import Path

from hopseal.gateway import files, ipv6, orders
from hopseal.gateway.router import host_address, node_address
from hopseal.sim import host, images, network, runner, wire
from hopseal.sim.console import read_events
from hopseal.sim.scenario import Scenario
from hopseal.sim.station import Station
from hopseal.sim.timeline import Timeline
from hopseal.units import SECOND

CHANNEL = {"exponent": 5, "shadowing_db": 0, "fading_db": 1}
"""Only nodes that stand next to each other in a row can hear each other."""
ECHO_REQUEST, ECHO_REPLY = 128, 129


def row(**roles):
    return [
        {"name": name, "role": role, "at": [13 * place, 0, 0]}
        for place, (name, role) in enumerate(roles.items())
    ]


CHAIN = row(sink="sink", router="router", leaf="leaf")
TWO_TREES = row(west="sink", near="router", far="router", east="sink")


def write_scenario(folder: Path, nodes, **keys) -> Path:
    path = folder / "scenario.yaml"
    path.write_text(json.dumps({"channel": CHANNEL, "nodes": nodes, **keys}, indent=1))
    return path


def data_of(number, size):
    return struct.pack(">I", number) + random.Random(number).randbytes(size)


class Site(Station):
    """It stands in for Linux. Its story yields each time, in seconds, at which it goes on."""

    def __init__(self, scenario, *arguments):
        super().__init__(scenario, *arguments)
        self.eui64 = {
            node.name: address.hex()
            for node, address in zip(scenario.nodes, scenario.addresses, strict=True)
        }
        self.host = host_address(self.prefix).packed
        self.packets = []
        self.cable = lambda data: data
        self.story, self.finished = None, False
        self._wake_s, self._pings = 0, []

    def address(self, name):
        return node_address(self.prefix, self.eui64[name]).packed

    def to_host(self, packet):
        self.packets.append((self.now, packet))

    def send(self, packet):
        if self.gateway:
            self.gateway.router.from_host(packet, self.now)

    def ping(self, name, size=8):
        body = data_of(len(self._pings), size)
        self.send(ipv6.icmp(self.host, self.address(name), ECHO_REQUEST, 0, body))
        self._pings.append(ipv6.icmp(self.address(name), self.host, ECHO_REPLY, 0, body))
        return len(self._pings) - 1

    def answers(self, ping):
        """When each faultless reply to a ping came."""
        return [at for at, packet in self.packets if packet == self._pings[ping]]

    def reach(self, names, every_s, limit_s):
        """Ping these nodes until each has answered, and give how long the last one took."""
        start, pings = self.now, {name: [] for name in names}

        def first(name):
            return min((at for ping in pings[name] for at in self.answers(ping)), default=None)

        while waiting := [name for name in names if first(name) is None]:
            assert self.now < start + limit_s + every_s, f"{waiting} did not answer"
            for name in waiting:
                pings[name].append(self.ping(name))
            yield self.now + every_s
        return max(map(first, names)) - start

    def order(self, name, what, expires_s=None):
        """Set a dict of values, or get a key. The list that this gives gets the outcome."""
        outcomes = []
        ask = orders.put if isinstance(what, dict) else orders.get
        ask(self.gateway, self.eui64[name], what, outcomes.append, expires_s)
        return outcomes

    def ask(self, name, what, expires_s=None):
        """Likewise, but wait for the outcome."""
        outcomes = self.order(name, what, expires_s)
        while not outcomes:
            yield self.now + 0.25
        return outcomes[0]

    def query(self, text, *values):
        with contextlib.closing(sqlite3.connect(self._out / "network" / files.STORE)) as database:
            return database.execute(text, values).fetchall()

    def sink_of(self, name):
        sink = self.gateway.router.sink_of(self.eui64[name])
        return sink and sink.port

    def kill(self):
        """The sink hears no goodbye."""
        self.stop()

    def events(self, name, kind):
        return [event for _, event in read_events(self._out / f"{name}.log", (kind,))]

    def turn(self, now_us, received):
        self.now = now_us / SECOND
        if not self.finished and now_us >= round(self._wake_s * SECOND):
            self._wake_s = next(self.story, None)
            self.finished = self._wake_s is None
        turn = super().turn(now_us, {node: self.cable(data) for node, data in received.items()})
        until_us = turn.until_us
        if not self.finished:
            until_us = min(until_us, round(self._wake_s * SECOND))
        return wire.Turn(until_us, {node: self.cable(data) for node, data in turn.written.items()})


def tell(story, folder: Path, nodes, **keys) -> Site:
    scenario = Scenario(write_scenario(folder, nodes, gateway=True, **keys))
    timeline = Timeline(scenario)
    provisioned = network.provision(scenario, images.for_host(scenario, None))
    site = Site(scenario, timeline, runner.make_plan(scenario, timeline, provisioned), folder)
    site.story = story(site)
    with site.attached() as plan:
        host.run(plan, folder, lambda _: None)
    assert site.finished, "the run ended before the story"
    return site

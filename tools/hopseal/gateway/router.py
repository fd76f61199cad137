# SPDX-License-Identifier: Apache-2.0
"""Carries IPv6 between the host and the sinks' trees, and from node to node."""

from collections import Counter, OrderedDict
from collections.abc import Callable, Sequence
from ipaddress import IPv6Address, IPv6Network

from hopseal.gateway import ipv6
from hopseal.gateway.bucket import Bucket
from hopseal.gateway.ipv6 import Addresses, Problem
from hopseal.gateway.link import HOST_IID
from hopseal.gateway.members import Members
from hopseal.gateway.sink import Sink
from hopseal.gateway.update import pages

MAX_ROUTES = 20_000
ERRORS_PER_S = 10
VALUES_PORT = 61620
OWN_PORTS = (VALUES_PORT, pages.PORT)
"""What nodes send to these is for the gateway itself, and only the gateway may send to theirs."""

Host = Callable[[bytes], None]


def host_address(prefix: IPv6Network) -> IPv6Address:
    return prefix[HOST_IID]


def node_address(prefix: IPv6Network, eui64: str) -> IPv6Address:
    return prefix[int.from_bytes(ipv6.flipped(bytes.fromhex(eui64)), "big")]


def _node_at(address: bytes) -> str:
    return ipv6.flipped(address[8:]).hex()


class Router:
    """The whole network is one IPv6 link, so no hop limit changes here."""

    def __init__(
        self, prefix: IPv6Network, sinks: Sequence[Sink], members: Members, host: Host | None
    ) -> None:
        self.members = members
        self.carried: Counter[str] = Counter()
        self.dropped: Counter[str] = Counter()
        self.takers: dict[int, Callable[[str, bytes, float], None]] = {}
        """For each of OWN_PORTS: gets the node, the payload and the time of each datagram."""
        self._sinks, self._host, self._prefix = sinks, host, prefix
        self._address = host_address(prefix).packed
        self._routes: OrderedDict[str, list[Sink]] = OrderedDict()
        """The sinks that may have a way to each node, the likeliest first."""
        self._errors = Bucket(ERRORS_PER_S, ERRORS_PER_S)

    def learn(self, node: str, sink: Sink, *, fresh: bool = True) -> None:
        ways = self._routes.setdefault(node, [])
        if fresh and sink in ways:
            ways.remove(sink)
        if sink not in ways:
            ways.insert(0 if fresh else len(ways), sink)
        self._routes.move_to_end(node)
        if len(self._routes) > MAX_ROUTES:
            self._routes.popitem(last=False)

    def sink_of(self, node: str) -> Sink | None:
        return next((sink for sink in self._routes.get(node, ()) if self._carries(sink)), None)

    def send_own(self, node: str, payload: bytes, now: float, port: int = VALUES_PORT) -> None:
        address = node_address(self._prefix, node).packed
        self._to_node(ipv6.udp(self._address, address, port, payload), now)

    def from_host(self, packet: bytes, now: float) -> None:
        ends = Addresses.of(packet)
        if ends is None:
            self.dropped["malformed"] += 1
        elif not (ipv6.is_routable(ends.source) and ipv6.is_routable(ends.destination)):
            # Linux greets every interface with solicitations and listener reports.
            return
        elif self._is_node(ends.source) and self._is_known(_node_at(ends.source)):
            self.dropped["wrong_source"] += 1
        elif ipv6.udp_port(packet) in OWN_PORTS:
            self.dropped["own_port"] += 1
        elif len(packet) > ipv6.MTU:
            self._refuse(packet, Problem.TOO_BIG, now)
        elif self._is_node(ends.destination):
            self._to_node(packet, now)
        else:
            self._refuse(packet, Problem.NO_ROUTE, now)

    def from_mesh(self, sink: Sink, origin: str, packet: bytes, now: float) -> None:
        ends = Addresses.of(packet)
        if ends is None:
            self.dropped["malformed"] += 1
        elif not self._is_node(ends.source) or _node_at(ends.source) != origin:
            self.dropped["wrong_source"] += 1
        elif self.members.is_revoked(origin) or not self._carries(sink):
            self.dropped["revoked"] += 1
        elif not ipv6.is_routable(ends.destination):
            self.dropped["not_routable"] += 1
        elif take := self.takers.get(ipv6.udp_port(packet) or 0):
            if ends.destination == self._address and (payload := ipv6.udp_payload(packet)):
                self.learn(origin, sink)
                take(origin, payload, now)
            else:
                self.dropped["own_port"] += 1
        else:
            self.learn(origin, sink)
            (self._to_node if self._is_node(ends.destination) else self._to_host)(packet, now)

    def handed_back(self, sink: Sink, reason: str, packet: bytes, now: float) -> None:
        """Try the next sink. Each try shortens the node's list, so no packet circles."""
        ends = Addresses.of(packet)
        if ends is None or not self._is_node(ends.destination):
            self.dropped["malformed"] += 1
        elif reason == "no_route":
            self._forget(_node_at(ends.destination), sink)
            self.forward(packet, now)
        else:
            self.dropped[f"sink_{reason}"] += 1

    def forward(self, packet: bytes, now: float) -> None:
        """Send a checked packet to the node that it is for."""
        node = _node_at(packet[24:40])
        sink = None if self.members.is_revoked(node) else self.sink_of(node)
        if sink is None:
            self._refuse(packet, Problem.ADDRESS_UNREACHABLE, now)
        elif sink.send(packet, on_air=node != sink.eui64):
            self.carried["to_mesh"] += 1
        else:
            self.dropped["rate_limit"] += 1

    def _to_node(self, packet: bytes, now: float) -> None:
        node = _node_at(packet[24:40])
        if node in self.members and self.sink_of(node) is None:
            # A sink may have a way that it has not told of, so each is tried in turn.
            for sink in self._sinks:
                self.learn(node, sink, fresh=False)
        self.forward(packet, now)

    def _to_host(self, packet: bytes, now: float) -> None:
        if self._host:
            self.carried["to_host"] += 1
            self._host(packet)
        else:
            self._refuse(packet, Problem.NO_ROUTE, now)

    def _refuse(self, packet: bytes, problem: Problem, now: float) -> None:
        self.dropped[problem.name.lower()] += 1
        ours = ipv6.udp_port(packet) in OWN_PORTS
        if ours or not ipv6.may_draw_error(packet) or self._errors.ready_at(1) > now:
            return
        self._errors.spend(1, now)
        sender = packet[8:24]
        error = ipv6.error_for(packet, problem, self._address)
        if self._is_node(sender) and self.sink_of(_node_at(sender)):
            self.forward(error, now)
        elif self._host:
            self._host(error)

    def _forget(self, node: str, sink: Sink) -> None:
        if sink in self._routes.get(node, ()):
            self._routes[node].remove(sink)

    def _carries(self, sink: Sink) -> bool:
        return sink.up and not self.members.is_revoked(sink.eui64 or "")

    def _is_known(self, node: str) -> bool:
        return node in self.members or node in self._routes

    def _is_node(self, address: bytes) -> bool:
        return address[:8] == self._address[:8] and address != self._address

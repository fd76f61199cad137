# SPDX-License-Identifier: Apache-2.0
"""What goes to the broker, and what its messages do. It has no I/O and no clock.

Nothing piles up while the broker is away or slow: a node is only marked as changed, and its topics
are worked out when there is room to send them.
"""

import json
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from hopseal import fields
from hopseal.gateway import orders
from hopseal.gateway.core import Gateway
from hopseal.gateway.export import moment
from hopseal.gateway.members import Members
from hopseal.gateway.model import News, Outcome, Sampled
from hopseal.gateway.mqtt import discovery
from hopseal.gateway.mqtt.topics import OFFLINE, ONLINE, Topics

MAX_PAYLOAD = 2048
MAX_RESULTS = 1000
"""Past this many that wait for the broker, the oldest goes."""

_GONE = ""
"""As a retained payload, it deletes the topic."""
_ECHOED = 200


@dataclass(frozen=True)
class Message:
    topic: str
    payload: str
    retain: bool


class Bridge:
    """`discovery_prefix` is None to tell Home Assistant nothing."""

    def __init__(self, gateway: Gateway, topics: Topics, discovery_prefix: str | None) -> None:
        self.topics = topics
        self._gateway, self._discovery = gateway, discovery_prefix
        self._members: Members | None = None
        self._changed: dict[str, bool] = {}
        """In order. False if only the node's state has changed."""
        self._held: dict[str, dict[str, str | None]] = {}
        """What the broker has of each node, by topic. None is unknown."""
        self._ready: deque[Message] = deque()
        self._results: deque[Message] = deque(maxlen=MAX_RESULTS)
        gateway.values.listeners.append(self._note)

    def connected(self) -> None:
        """The broker may have lost everything, or have kept what is out of date."""
        self._members = None
        for held in self._held.values():
            held.update(dict.fromkeys(held))

    def messages(self) -> Iterator[Message]:
        """Give what is due. The caller may stop at any point."""
        if self._members is not self._gateway.router.members:
            self._members = self._gateway.router.members
            self._changed = dict.fromkeys([*self._held, *self._gateway.values.nodes()], True)
        while self._results or self._ready or self._changed:
            if self._ready or self._results:
                yield (self._ready or self._results).popleft()
            else:
                node = next(iter(self._changed))
                self._update(self._members, node, whole=self._changed.pop(node))

    def take(self, topic: str, payload: bytes, *, retained: bool) -> None:
        match self.topics.split(topic):
            case [name, "set" | "get" as verb, *key] if len(key) <= (verb == "set"):
                # An empty retained message only deletes an older one.
                if payload or not retained:
                    self._obey(name, verb, key, payload, retained)

    def _note(self, news: News) -> None:
        self._changed[news.node] = self._changed.get(news.node) or not isinstance(news, Sampled)

    def _update(self, members: Members, node: str, *, whole: bool) -> None:
        held = self._held.get(node, {})
        name = members.unique_name(node)
        if name and held and not whole:
            wanted = {self.topics.state(name): self._state(node)}
        elif node in members:
            wanted = self._topics(members, node)
            # A name may have passed to another node, which writes its topics itself.
            for topic in held.keys() - wanted.keys():
                if not members.node_named(next(iter(self.topics.split(topic)), "")):
                    wanted[topic] = _GONE
            held = {topic: held[topic] for topic in held.keys() & wanted.keys()}
        else:
            wanted = dict.fromkeys(held, _GONE)
        self._ready += (
            Message(topic, payload, retain=True)
            for topic, payload in wanted.items()
            if held.get(topic) != payload
        )
        if wanted:
            self._held[node] = {**held, **wanted}

    def _topics(self, members: Members, node: str) -> dict[str, str]:
        """A revoked node's are all deleted, even if that happened while no gateway ran."""
        name, topics = members.unique_name(node), {}
        for value in self._gateway.values.description(node) if self._discovery else ():
            topic = discovery.topic_of(self._discovery or "", node, value)
            topics[topic] = discovery.payload_of(self.topics, node, name, value) if name else _GONE
        if name:
            online = self._gateway.values.is_online(node)
            topics[self.topics.state(name)] = self._state(node)
            topics[self.topics.availability(name)] = ONLINE if online else OFFLINE
        elif not members.node_named(last := members.name(node)):
            topics[self.topics.state(last)] = topics[self.topics.availability(last)] = _GONE
        return topics

    def _state(self, node: str) -> str:
        samples = self._gateway.values.state(node).values()
        if not samples:
            return _GONE
        about = {
            "last_seen": moment(max(sample.time for sample in samples)),
            "verified": all(sample.verified for sample in samples),
        }
        values = {sample.name: sample.value for sample in samples}
        return json.dumps(values | {k: v for k, v in about.items() if k not in values})

    def _obey(self, name: str, verb: str, key: list[str], payload: bytes, retained: bool) -> None:
        text = payload[:MAX_PAYLOAD].decode(errors="replace").strip()
        asked: object = text[:_ECHOED] or None

        def done(outcome: Outcome) -> None:
            if outcome.reason:
                self._gateway.router.dropped[f"mqtt_{outcome.reason}"] += 1
            result = {verb: asked, "ok": outcome.reason is None, "reason": outcome.reason}
            found = {"values": outcome.values, "lines": outcome.lines} if verb == "get" else {}
            topic = self.topics.result(name[: fields.MAX_NAME])
            self._results.append(Message(topic, json.dumps(result | found), retain=False))

        node = self._gateway.router.members.node_named(name)
        if retained or len(payload) > MAX_PAYLOAD or not node:
            done(Outcome("retained" if retained else "too_big" if node else "unknown_node"))
        elif verb == "get":
            orders.get(self._gateway, node, text or None, done)
        else:
            wishes = {key[0]: text} if key else _flat_object(text)
            asked = wishes or asked
            orders.put(self._gateway, node, wishes, done)


def _flat_object(text: str) -> dict[str, object] | None:
    """Give None unless it is a JSON object of plain values, which can be written out again."""
    try:
        parsed = json.loads(text)
        if isinstance(parsed, dict) and not any(
            isinstance(v, dict | list) for v in parsed.values()
        ):
            json.dumps(parsed, allow_nan=False)
            return parsed
    except (ValueError, RecursionError):
        pass
    return None

# SPDX-License-Identifier: Apache-2.0
"""One run of `hopseal update`. The nodes keep all that must last, so any run can follow it."""

import functools
import logging
import math
from collections.abc import Callable, Iterator, MutableMapping
from dataclasses import dataclass

from hopseal.firmware.image import Image, Label
from hopseal.gateway.bucket import Bucket
from hopseal.gateway.members import Members
from hopseal.gateway.sealed.values import Values
from hopseal.gateway.update import messages, order
from hopseal.gateway.update.messages import Answer, Task
from hopseal.gateway.update.node import DONE, FAILED, HELD_UP, UNDER_WAY, Node
from hopseal.gateway.update.pages import Pages
from hopseal.gateway.window import Window

PATIENCE_S = 15 * 60.0
TRIAL_S = 45 * 60.0
"""Longer than any node's trial, with the time for its old image to come back."""

_TURN_S = 1.0
_ASKS_PER_S = 4.0
_ASKS_AT_ONCE, _ASK_S = 4, 6.0
_FETCHING_S, _READY_S, _RESTARTING_S, _RETRY_S = 40.0, 120.0, 15.0, 5.0
_LEAD_S = 20.0
"""In which a restart is told to every node, and each hands in its samples."""
_MISSES = 4
_TRIPS_BETWEEN, _LONGEST_S = 30, 300.0
"""A node is asked for its progress less often the slower the way to it is."""
_FIRST_SESSION_S = 180.0
_WIND_DOWN_S = 180.0
_MAX_DEPTH = 32

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Wish:
    image: Image
    number: int
    """Names the run. A node that has reverted tries again only under another number."""
    nodes: tuple[str, ...] = ()
    """With none, every node for whose board and application the image is."""
    first: int = 1
    tolerate: int = 0
    patience_s: float = PATIENCE_S


class Rollout:
    """`parents` is the tree as far as the gateway knows it. The answers of nodes update it."""

    def __init__(
        self,
        wish: Wish,
        members: Callable[[], Members],
        values: Values,
        parents: MutableMapping[str, str],
        now: float,
    ) -> None:
        self.wish, self.pages = wish, Pages(wish.image.data)
        self.result: str | None = None
        """One of done, incomplete, halted and stopped, once nothing more will be begun."""
        self.deadline = self._now = self._began = now
        self._members, self._values, self._parents = members, values, parents
        self._nodes: dict[str, Node] = {}
        self.targets = [
            self._node(each, is_target=True) for each in wish.nodes or members().nodes()
        ]
        self._asks = Bucket(_ASKS_PER_S, _ASKS_PER_S)
        self._open = Window(_ASKS_AT_ONCE, _ASK_S)
        self._moved_at = now
        self._ended_at = math.inf
        log.info("update to %s begins, for %d nodes", wish.image.label.version, len(self.targets))

    @property
    def is_over(self) -> bool:
        return self.deadline == math.inf

    def end(self, result: str) -> None:
        """Nodes that are still fetching are told to pause."""
        if not self.result:
            self.result, self._ended_at = result, self._now
            log.info("update to %s: %s", self.wish.image.label.version, result)
            for node in self._nodes.values():
                node.ask_at = -math.inf

    def serve(self, now: float) -> None:
        self._now = now
        if now < self.deadline:
            return
        self.deadline = now + _TURN_S
        if not self.result:
            self._judge()
        if self.result:
            wanted = [node for node in self._nodes.values() if self._must_pause(node)]
            if not wanted or now > self._ended_at + _WIND_DOWN_S:
                self.deadline = math.inf
        else:
            self._plan_restarts()
            wanted = self._concerned()
        for node in sorted(wanted, key=self._urgency):
            if max(self._asks.ready_at(1), self._open.free_at) > now:
                break
            if not node.asking and now >= node.ask_at:
                self._ask(node)

    def _node(self, eui64: str, *, is_target: bool = False) -> Node:
        if eui64 not in self._nodes:
            is_sink = self._members().role(eui64) == "sink"
            self._nodes[eui64] = Node(eui64, is_target, is_sink, self._now)
        return self._nodes[eui64]

    def _ancestors(self, node: Node) -> Iterator[Node]:
        """A node's word for its parent may be false, or part of a circle."""
        at = node.eui64
        for _ in range(_MAX_DEPTH):
            if (at := self._parents.get(at, "")) not in self._members() or at == node.eui64:
                return
            yield self._node(at)

    def _judge(self) -> None:
        for node in (node for node in self.targets if node.is_pending):
            idle_s = self._now - node.moved_at
            if self._members().is_revoked(node.eui64):
                node.state = "skipped"
            elif node.is_restarting:
                node.state = "lost" if idle_s > TRIAL_S else node.state
            elif self._values.has_had_session(node.eui64):
                node.stalled = idle_s > self.wish.patience_s
            else:
                node.stalled = idle_s > min(_FIRST_SESSION_S, self.wish.patience_s)
        if sum(node.state in FAILED for node in self.targets) > self.wish.tolerate:
            self.end("halted")
        elif not any(node.is_active for node in self.targets):
            shown = {node.state for node in self.targets} - {"skipped"}
            self.end("done" if shown and shown <= set(DONE) else "incomplete")

    def _plan_restarts(self) -> None:
        parents = set(self._parents.values())
        for node in order.next_to_restart(self.targets, parents, self.wish.first):
            node.moved_at, node.ask_at = self._now, -math.inf
            node.restart_at = self._now + _LEAD_S
            if node.rank == order.ROUTER:
                node.restart_at += self._time_to_tell()

    def _time_to_tell(self) -> float:
        trips = (self._values.round_trip_s(n.eui64) for n in self.targets if n.is_active)
        return sum(max(1 / _ASKS_PER_S, min(s, _ASK_S) / _ASKS_AT_ONCE + 0.25) for s in trips)

    def _concerned(self) -> list[Node]:
        """For a single node, a router that holds the image would save no link anything."""
        found = {node.eui64: node for node in self.targets if node.is_pending}
        for node in [n for n in found.values() if n.running] if len(self.targets) > 1 else ():
            found |= {up.eui64: up for up in self._ancestors(node) if self._may_carry(up)}
        return [node for node in found.values() if self._values.has_had_session(node.eui64)]

    @staticmethod
    def _may_carry(node: Node) -> bool:
        able = node.has_room or (node.running is None and node.state != "not_supported")
        return able and node.task is None

    @staticmethod
    def _must_pause(node: Node) -> bool:
        return node.task is not None and node.state not in (*DONE, *FAILED, "trial")

    def _urgency(self, node: Node) -> tuple[bool, bool, float]:
        return node.state != "ready" or node.restart_at is None, not node.is_sink, node.ask_at

    def _will_hold(self, node: Node) -> bool:
        """Without a slot, or with nobody else to serve, a router is not asked to."""
        willing = len(self.targets) > 1 and self._may_carry(node)
        reachable = self._values.has_had_session(node.eui64) and not node.stalled
        return node.task is not None or (willing and reachable and node.misses < _MISSES)

    def _above(self, node: Node) -> str:
        ancestors = list(self._ancestors(node))
        if ancestors and self._will_hold(ancestors[0]):
            return ""
        return next((up.eui64 for up in ancestors if up.task is not None), messages.GATEWAY)

    def _ask(self, node: Node) -> None:
        wish, task, at = self.wish, node.task, None
        request: Callable[[int], bytes] | bytes
        if self.result:
            request, task = messages.pause(), None
        elif node.running is None:
            request = messages.describe()
        elif task is None:
            task = Task.INSTALL if node.is_pending else Task.CARRY
            request = messages.offer(
                task, wish.number, wish.image, self.pages.root, self._above(node)
            )
        elif node.state in HELD_UP or (node.state == "ready" and node.restart_at is not None):
            if node.restart_at is None:
                node.state = "ready"
                return
            request, at = functools.partial(messages.restart, wish.number), node.restart_at
        else:
            request = messages.progress(self._above(node))
        node.asking = True
        self._asks.spend(1, self._now)
        self._open.enter(node.eui64, self._now)
        done = functools.partial(self._answered, node, task, at is not None)
        self._values.commands.post(node.eui64, messages.PATH, request, done, at)

    def _answered(self, node: Node, task: Task | None, restart: bool, result: bytes | str) -> None:
        node.misses = 0 if isinstance(result, bytes) or result == "restarted" else node.misses + 1
        node.asking, node.ask_at = False, self._now + _RETRY_S * 2 ** min(node.misses, _MISSES)
        self._open.leave(node.eui64)
        answer = messages.answer_in(result) if isinstance(result, bytes) else None
        before = node.state, node.pages
        if result == "not_supported":
            node.state = "not_supported"
        elif restart and result in ("busy", "invalid"):
            node.state, node.restart_at = "fetching", None
        elif answer:
            if answer.parent:
                self._parents[node.eui64] = answer.parent
            if answer.running:
                self._take_description(node, answer.running, answer)
            else:
                self._take_progress(node, task, answer)
        if before != (node.state, node.pages):
            self._moved_at = self._now
        if answer:
            # One that waits for its parent's pages has not stalled while any other gets on.
            node.moved_at = self._now if node.state == "ready" else self._moved_at
        if node.state != before[0] and node.is_target:
            log.info("update of %r: %s", self._members().name(node.eui64), node.state)

    def _take_description(self, node: Node, running: Label, answer: Answer) -> None:
        image = self.wish.image
        runs_it = running.digest == image.label.digest
        if answer.state == "trial":
            node.state = "trial" if runs_it and node.is_pending else node.state
            return
        node.running, node.has_room = running, len(image.data) <= answer.capacity
        node.moved_at = node.ask_at = self._now
        reason = running.objection_to(image.label) or (None if node.has_room else "too_big")
        if runs_it:
            node.state = "updated" if answer.rollout == self.wish.number else "current"
        elif reason in ("other_board", "other_application") and not self.wish.nodes:
            node.state = "skipped"
        else:
            node.state = reason or "waiting"

    def _take_progress(self, node: Node, task: Task | None, answer: Answer) -> None:
        node.task = task if answer.rollout == self.wish.number else None
        node.pages = min(answer.pages, len(self.pages.pages))
        if not node.is_pending or (self.result and node.state in HELD_UP):
            return
        was_under_way = node.state in UNDER_WAY
        node.state = "updated" if answer.state == "running" else answer.state
        if node.state != "ready" or was_under_way:
            node.restart_at = node.restart_at if node.state in UNDER_WAY else None
        if node.is_restarting:
            wait_s = _RESTARTING_S if node.state in UNDER_WAY else 0
            node.ask_at = max(self._now, node.restart_at or 0) + wait_s if wait_s else self._now
        else:
            slow_s = min(_TRIPS_BETWEEN * self._values.round_trip_s(node.eui64), _LONGEST_S)
            usual_s = _FETCHING_S if node.state == "fetching" else _READY_S
            node.ask_at = self._now + max(usual_s, slow_s)

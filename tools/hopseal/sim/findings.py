# SPDX-License-Identifier: Apache-2.0
"""Says in plain sentences what went wrong in a run, for which nodes, and what to try."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from hopseal import display
from hopseal.display import counted
from hopseal.sim.fates import IN_FLIGHT_US, Fates
from hopseal.sim.outages import Outage
from hopseal.sim.run import Run
from hopseal.sim.summary import Finding, NodeSummary, Summary
from hopseal.units import HOUR, SECOND

_MORE_SLOTS = "Add a router nearby, or raise max_neighbors."
_NOT_JOINED = {
    "foreign": ("the credential is another authority's", "Nothing, if you meant to test that."),
    "harvest": (
        "the harvest gate allows no handshake",
        "Use a larger capacitor or panel; `hopseal plan` sizes them.",
    ),
    "too_deep": ("the tree is at most 32 hops deep", "Add a sink nearer to them."),
    "unheard": (
        "no member with room answered",
        "Move them closer, put a router between, or run for longer.",
    ),
}
_LOST = {
    "destroyed": (
        "still in RAM when the node rebooted or lost power",
        "Nothing saves these, since readings are not written to flash.",
    ),
    "never_joined": ("the node never joined", "Get it to join; the cause is above."),
    "not_joined": (
        "made before the node had joined",
        "Start counting later with measure_from, or set `gateway: true`, for which samples wait.",
    ),
    "outage": (
        "made while the node was cut off",
        "Give it a second way to a sink, or set `gateway: true`, for which a day of samples waits.",
    ),
    "gateway_stopped": (
        "made while the gateway was stopped",
        "Run on after it starts again. Only nodes that had met it keep their samples.",
    ),
    "queue_full": (
        "the node's queue was full",
        "Lengthen reading_interval, shorten wake_interval, or add a sink.",
    ),
    "way_broke": (
        "on the way to the sink when it broke",
        "Set `gateway: true`, so that a node keeps each sample until it is stored.",
    ),
    "on_the_way": (
        "dropped by a poor or crowded link, or still waiting at the end",
        "Look at these nodes' margins and refusals in the report, and add a router or a sink.",
    ),
    "revoked": ("made as the node was being revoked", "Nothing."),
}
_HOSTILE = ("bad_mic", "replay", "seal_broken", "page_invalid", "order_invalid")
_UPDATED = ("updated", "current", "skipped")
_YEAR_DAYS = 365


def find(run: Run, summary: Summary, fates: Fates) -> list[Finding]:
    """The gravest come first. A run in which nothing went wrong has none."""
    finder = _Finder(run, summary, fates)
    return [
        *finder.stopped(),
        *finder.not_joined(),
        *finder.outages(),
        *finder.lost_readings(),
        *finder.failed_requests(),
        *finder.energy(),
        *finder.tables(),
        *finder.attacks(),
    ]


class _Finder:
    def __init__(self, run: Run, summary: Summary, fates: Fates) -> None:
        self._run, self._summary, self._fates = run, summary, fates
        self._names = list(summary.nodes)
        self._full = self._where(
            lambda node: node.free_slots == 0 and node.joined_s is not None and not node.unknown
        )

    def _where(self, holds: Callable[[NodeSummary], object]) -> list[str]:
        return [name for name, node in self._summary.nodes.items() if holds(node)]

    def stopped(self) -> Iterator[Finding]:
        if names := self._where(lambda node: node.halted):
            text = f"{counted(len(names), 'node')} halted"
            yield Finding("halted", text, names, "Read the `halted` line in the node's log.")
        if names := self._where(lambda node: "firmware" in node.unknown):
            text = f"{counted(len(names), 'node')} printed none of Hopseal's events"
            yield Finding("silent", text, names, "Build with CONFIG_HOPSEAL_MGMT to learn more.")

    def not_joined(self) -> Iterator[Finding]:
        run, by_cause = self._run, defaultdict(list)
        for index, (name, node) in enumerate(self._summary.nodes.items()):
            excused = node.halted or node.role == "sink" or index in run.timeline.revoked_at
            had_time = run.timeline.powered_us[index] > IN_FLIGHT_US
            if (
                node.joined_s is None
                and had_time
                and not (excused or self._summary.has_silent_nodes)
            ):
                by_cause[self._why_not_joined(index, node)].append(name)
        for cause, names in by_cause.items():
            why, advice = _NOT_JOINED.get(cause) or (self._full_tables(), _MORE_SLOTS)
            text = f"{counted(len(names), 'node')} never joined: {why}"
            yield Finding(f"never_joined_{cause}", text, names, advice)

    def _why_not_joined(self, index: int, node: NodeSummary) -> str:
        if self._run.scenario.nodes[index].foreign:
            return "foreign"
        if node.counters.get("no_energy"):
            return "harvest"
        if node.counters.get("peer_full"):
            return "full"
        return "too_deep" if node.counters.get("too_deep") else "unheard"

    def _full_tables(self) -> str:
        if len(self._full) == 1:
            return f"the table of {self._full[0]!r} is full"
        return "the tables within reach are full"

    def outages(self) -> Iterator[Finding]:
        groups: dict[tuple[bool, int | None], list[tuple[int, Outage]]] = defaultdict(list)
        for index, presence in enumerate(self._fates.presences):
            revoked_us = self._run.timeline.revoked_at.get(index, float("inf"))
            for outage in presence.outages:
                own = outage.by_reset and outage.culprit == index
                stays = outage.lasts and index in self._run.timeline.on_since
                if outage.start_us < revoked_us and (stays or not own):
                    groups[stays, outage.culprit if outage.by_reset else None].append(
                        (index, outage)
                    )
        for stays in (True, False):
            resets = [key[1] for key in groups if key[0] == stays and key[1] is not None]
            if resets:
                who = repr(self._names[resets[0]]) if len(resets) == 1 else f"{len(resets):,} nodes"
                hit = [each for culprit in resets for each in groups[stays, culprit]]
                advice = (
                    "Give them a second router within reach. Leaves that poll sooner return sooner."
                )
                yield self._outage(stays, hit, f"{who} rebooted or lost power", advice)
            if hit := groups.get((stays, None), []):
                advice = "Look at their margins in the report, and add a router or move them."
                yield self._outage(stays, hit, "a link on the way was lost", advice)

    def _outage(self, stays: bool, hit: list[tuple[int, Outage]], why: str, advice: str) -> Finding:
        names = [self._names[index] for index in sorted({index for index, _ in hit})]
        longest = display.duration(max(o.end_us - o.start_us for _, o in hit) / SECOND)
        how = "still cut off at the end" if stays else f"cut off for up to {longest}"
        text = f"{counted(len(names), 'node', ' was', ' were')} {how}: {why}"
        return Finding("cut_off" if stays else "outage", text, names, advice)

    def lost_readings(self) -> Iterator[Finding]:
        if self._summary.has_silent_nodes:
            return
        for cause, count in self._summary.readings.lost.items():
            why, advice = _LOST[cause]
            names = [name for name, node in self._summary.nodes.items() if cause in node.lost]
            text = f"{counted(count, 'reading', ' was', ' were')} lost: {why}"
            yield Finding(f"lost_{cause}", text, names, advice)

    def failed_requests(self) -> Iterator[Finding]:
        summary = self._summary
        if summary.failures:
            text = f"{counted(len(summary.failures), 'event')} of the scenario failed"
            yield Finding("events_failed", text, [], f"Begin with {summary.failures[0]}")
        for reason, count in summary.commands.reasons.items():
            sent = self._run.gateway.commands if self._run.gateway else []
            names = [self._names[i] for i in sorted({c.node for c in sent if c.reason == reason})]
            text = f"{counted(count, 'command')} failed: {reason}"
            yield Finding("commands_failed", text, names, "Read gateway.txt at those times.")
        for update in summary.updates:
            if update.result != "done":
                names = [name for name, state in update.nodes.items() if state not in _UPDATED]
                text = f"The update to {update.version} is {update.result or 'still under way'}"
                yield Finding("update", text, names, "Each node's state is in summary.json.")

    def energy(self) -> Iterator[Finding]:
        if names := self._where(lambda node: node.brownouts.total):
            text = f"{counted(len(names), 'node')} browned out"
            yield Finding("brownouts", text, names, _NOT_JOINED["harvest"][1])
        # In a shorter run, joining is most of what a sleeper spends.
        days = {
            name: node.account.lifetime_days
            for name, node in self._summary.nodes.items()
            if node.sleeps and node.account and node.account.uptime_s >= HOUR / SECOND
        }
        if short := {name: each for name, each in days.items() if each < _YEAR_DAYS}:
            least = display.duration(min(short.values()) * 86_400)
            text = (
                f"{counted(len(short), 'sleeping node')} would not last a year; the worst, {least}"
            )
            advice = (
                "Lengthen its intervals, or take children off it; `hopseal plan` shows the effect."
            )
            yield Finding("short_life", text, list(short), advice)

    def tables(self) -> Iterator[Finding]:
        if self._full:
            text = f"{counted(len(self._full), 'node', ' has', ' have')} no slot for another child"
            yield Finding("full", text, self._full, _MORE_SLOTS)
        if assumed := self._summary.assumed_kconfig:
            options = " and ".join(f"{option}={size}" for option, size in assumed.items())
            text = "The stock image's tables are too small for this network"
            yield Finding("kconfig", text, [], f"Build with at least {options}, as this run did.")

    def attacks(self) -> Iterator[Finding]:
        if names := self._where(lambda node: any(map(node.counters.get, _HOSTILE))):
            text = f"{counted(len(names), 'node')} refused forged or replayed messages"
            yield Finding("forgeries", text, names, "Nothing, if the scenario has an attacker.")

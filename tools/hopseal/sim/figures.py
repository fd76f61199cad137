# SPDX-License-Identifier: Apache-2.0
"""A summary's figures in words. The terminal and the report both show these, so they agree."""

from collections.abc import Iterator

from hopseal import display
from hopseal.display import counted
from hopseal.sim.flows import Flow
from hopseal.sim.latency import Latency
from hopseal.sim.summary import NodeSummary, Summary

NONE = "-"
CAPPED = "* capped at the battery's shelf life"


def verdict(summary: Summary) -> str:
    """What to say when there is no finding."""
    if not summary.readings.made:
        return "Nothing went wrong, but the run has no reading to count."
    return "Nothing went wrong: every reading arrived."


def cells(node: NodeSummary) -> dict[str, str]:
    """A node's figures, by their names in the summary."""
    account = node.account
    shown = {
        "role": node.role,
        "parent": node.parent or NONE,
        "delivered": f"{node.delivered}/{node.made}" if node.made else NONE,
        "outages": display.duration(node.outages.total_s) if node.outages.count else NONE,
        "account": _lifetime(node) + "*" * account.lifetime_capped if account else NONE,
        "mean_ua": NONE if node.mean_ua is None else display.si(node.mean_ua / 1e6, "A"),
        "duty_cycle": NONE if node.duty_cycle is None else f"{node.duty_cycle:.2%}",
        "free_slots": NONE if node.free_slots is None else str(node.free_slots),
        "keys": str(node.keys),
        "tx_dbm": NONE if node.tx_dbm is None else f"{node.tx_dbm} dBm",
    }
    return shown | dict.fromkeys(shown.keys() & node.unknown, "unknown")


def headlines(summary: Summary) -> Iterator[tuple[str, str]]:
    """The network's figures, each with its label, in the order in which users ask for them."""
    readings = summary.readings
    delivery = f"{readings.delivered} of {readings.made} delivered"
    if readings.destroyed:
        delivery += f", {readings.destroyed} destroyed by a reboot or power cut"
    yield "Readings", f"{delivery}, {readings.duplicates} duplicated"
    if summary.all_reporting_s is not None:
        yield "Joining", f"every member had reported after {summary.all_reporting_s:.1f} s"
    yield from _latencies(summary)
    yield "Outages", _outages(summary)
    yield from _battery_life(summary)
    yield "Free slots", _free_slots(summary)
    yield from _services(summary)
    yield "Keys", f"{summary.keys.handshakes} handshakes, {summary.keys.updates} updates"
    yield "Radiated", display.si(summary.air.total_radiated_uj / 1e6, "J")


def _lifetime(node: NodeSummary) -> str:
    return display.duration(node.account.lifetime_days * 86_400) if node.account else NONE


def _latency(latency: Latency) -> str:
    return f"median {latency.median:.3f} s, 99% {latency.p99:.3f} s, at most {latency.max:.3f} s"


def _latencies(summary: Summary) -> Iterator[tuple[str, str]]:
    up = summary.readings.latency_s
    yield "Latency up", _latency(up) if up else "no reading arrived"
    down = [
        f.latency_s for f in summary.flows if f.latency_s and summary.nodes[f.source].role == "sink"
    ]
    if summary.commands.latency_s:
        yield "Latency down", f"{_latency(summary.commands.latency_s)}, until confirmed"
    elif down:
        yield "Latency down", f"{_latency(max(down, key=lambda each: each.median))}, slowest flow"
    else:
        yield "Latency down", "nothing arrived from a sink; a `set` or `send` event measures it"


def _outages(summary: Summary) -> str:
    hit = {name: node.outages for name, node in summary.nodes.items() if node.outages.count}
    if not hit:
        return "none"
    worst = max(hit, key=lambda name: hit[name].longest_s)
    longest = display.duration(hit[worst].longest_s)
    count = sum(each.count for each in hit.values())
    return f"{count:,} at {counted(len(hit), 'node')}; the longest was {longest}, at {worst}"


def _battery_life(summary: Summary) -> Iterator[tuple[str, str]]:
    parts = []
    for sleeps, kind in ((True, "sleeping node"), (False, "node that always listens")):
        days = {
            name: node.account.lifetime_days
            for name, node in summary.nodes.items()
            if node.account and node.role != "sink" and node.sleeps == sleeps
        }
        if days:
            worst = min(days, key=days.__getitem__)
            parts.append(f"{cells(summary.nodes[worst])['account']} for the worst {kind} ({worst})")
    if parts:
        yield "Battery life", "; ".join(parts) + ", at this run's rate"


def _free_slots(summary: Summary) -> str:
    free = {name: n.free_slots for name, n in summary.nodes.items() if n.free_slots is not None}
    tightest = min(free, key=free.__getitem__)
    return f"{sum(free.values()):,} in all; the fewest are {free[tightest]}, at {tightest}"


def _flow(flow: Flow) -> str:
    return (
        f"{flow.bytes} bytes from {flow.source} to {flow.to}: {flow.sent} sent, "
        f"{flow.refused} refused, {flow.delivered} delivered, {flow.duplicates} duplicated"
    ) + (f"; {_latency(flow.latency_s)}" if flow.latency_s else "")


def _services(summary: Summary) -> Iterator[tuple[str, str]]:
    yield from (("Flow", _flow(flow)) for flow in summary.flows)
    if (commands := summary.commands).sent:
        failures = "".join(f", {n} failed ({why})" for why, n in commands.reasons.items())
        yield "Commands", f"{commands.confirmed} of {commands.sent} confirmed{failures}"
    if (error_s := summary.readings.worst_time_error_s) is not None:
        yield "Stored times", f"within {error_s:.2f} s of the truth"
    signed = summary.signed
    if signed.verified or signed.refused:
        refusals = "".join(f", {n} refused ({why})" for why, n in signed.refused.items())
        yield "Signed readings", f"{signed.verified} verified{refusals}"
    for name, node in summary.nodes.items():
        if (out := node.brownouts).total:
            during = f"{out.in_handshake} in a handshake, {out.in_signature} in a signature"
            yield f"Brown-outs of {name}", f"{out.total}, {during}"

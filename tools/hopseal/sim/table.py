# SPDX-License-Identifier: Apache-2.0
"""Shows a summary in a terminal. Names are shown as plain text, never read as markup."""

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from hopseal.sim.energy import Account
from hopseal.sim.flows import Flow
from hopseal.sim.latency import Latency
from hopseal.sim.summary import NodeSummary, Summary

_NONE = "-"


def _lifetime(account: Account) -> str:
    days = account.lifetime_days
    text = f"{days:.0f} d" if days < 730 else f"{days / 365.25:.0f} y"
    return text + "*" * account.lifetime_capped


def _current(microamps: float) -> str:
    return f"{microamps:.3g} uA" if microamps < 999.5 else f"{microamps / 1000:.3g} mA"


def _row(name: str, node: NodeSummary) -> list[Text]:
    cells = {
        "name": name,
        "role": node.role,
        "parent": node.parent or _NONE,
        "keys": str(node.keys),
        "tx_dbm": _NONE if node.tx_dbm is None else f"{node.tx_dbm} dBm",
        "delivered": f"{node.delivered}/{node.made}" if node.made else _NONE,
        "duty_cycle": _NONE if node.duty_cycle is None else f"{node.duty_cycle:.2%}",
        "mean_ua": _NONE if node.mean_ua is None else _current(node.mean_ua),
        "account": _NONE if node.account is None else _lifetime(node.account),
    }
    cells |= dict.fromkeys(cells.keys() & node.unknown, "unknown")
    lost = node.made - node.delivered - node.destroyed and "delivered" not in node.unknown
    return [Text(cell, style="yellow" if lost else "") for cell in cells.values()]


def _latency(latency: Latency) -> str:
    return f"median {latency.median:.3f} s, 99% {latency.p99:.3f} s, at most {latency.max:.3f} s"


def _flow(flow: Flow) -> str:
    return (
        f"{flow.bytes} bytes from {flow.source} to {flow.to}: {flow.sent} sent, "
        f"{flow.refused} refused, {flow.delivered} delivered, {flow.duplicates} duplicated"
    ) + (f"; {_latency(flow.latency_s)}" if flow.latency_s else "")


def render(summary: Summary) -> Group:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in ("Node", "Role", "Parent"):
        table.add_column(heading, overflow="fold")
    for heading in ("Keys", "Power", "Delivered", "Radio", "Current", "Lasts"):
        table.add_column(heading, justify="right", no_wrap=True)
    for name, node in summary.nodes.items():
        table.add_row(*_row(name, node))

    readings = summary.readings
    delivery = f"{readings.delivered} of {readings.made} delivered"
    if readings.destroyed:
        delivery += f", {readings.destroyed} destroyed by a reboot or power cut"
    lines = [
        f"Readings: {delivery}, {readings.duplicates} duplicated",
        f"Keys: {summary.keys.handshakes} handshakes, {summary.keys.updates} updates",
    ]
    if summary.has_silent_nodes:
        lines.append("These leave out what is unknown: an image does not print Hopseal's events")
    if readings.latency_s:
        lines.insert(1, f"Latency: {_latency(readings.latency_s)}")
    if any(node.account and node.account.lifetime_capped for node in summary.nodes.values()):
        lines.insert(0, "* capped at the battery's shelf life")
    lines += map(_flow, summary.flows)
    if (commands := summary.commands).sent:
        failures = "".join(f", {n} failed ({why})" for why, n in commands.reasons.items())
        latency = f"; {_latency(commands.latency_s)}" if commands.latency_s else ""
        lines.append(
            f"Commands: {commands.confirmed} of {commands.sent} confirmed{failures}{latency}"
        )
    if readings.worst_time_error_s is not None:
        lines.append(f"Stored times are within {readings.worst_time_error_s:.2f} s of the truth")
    signed = summary.signed
    if signed.verified or signed.refused:
        refusals = "".join(f", {n} refused ({why})" for why, n in signed.refused.items())
        lines.append(f"Signed readings: {signed.verified} verified{refusals}")
    lines += [
        f"Brown-outs of {name}: {out.total}, {out.in_handshake} in a handshake, "
        f"{out.in_signature} in a signature"
        for name, node in summary.nodes.items()
        if (out := node.brownouts).total
    ]
    lines += [
        f"The harvest gate kept {name} from joining: its capacitor holds too little"
        for name, node in summary.nodes.items()
        if node.role != "sink" and not node.parent and node.counters.get("no_energy")
    ]
    if summary.all_reporting_s is not None:
        lines.append(f"Every member had reported after {summary.all_reporting_s:.1f} s")
    if summary.assumed_kconfig:
        lines.append("The stock image's tables are too small for this. The run assumed at least:")
        lines += [f"  {option}={size}" for option, size in summary.assumed_kconfig.items()]
    return Group(table, *map(Text, lines))

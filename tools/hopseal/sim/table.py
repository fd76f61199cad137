# SPDX-License-Identifier: Apache-2.0
"""Shows a summary in a terminal. Names are shown as plain text, never read as markup."""

from collections.abc import Iterator

from rich.console import Group
from rich.text import Text

from hopseal import display
from hopseal.sim import figures
from hopseal.sim.summary import Summary

_MOST_NAMES = 8
_COLUMNS = {
    "role": "Role",
    "parent": "Parent",
    "delivered": "Delivered",
    "outages": "Cut off",
    "account": "Lasts",
    "mean_ua": "Current",
    "duty_cycle": "Radio",
    "keys": "Keys",
    "tx_dbm": "Power",
}


def _findings(summary: Summary) -> Iterator[Text]:
    if not summary.findings:
        yield Text(figures.verdict(summary), style="bold green")
    for finding in summary.findings:
        yield Text(f"{finding.text}.", style="bold yellow")
        if finding.nodes:
            yield Text(f"  Nodes: {display.some(finding.nodes, _MOST_NAMES)}")
        yield Text(f"  Try: {finding.advice}")


def render(summary: Summary) -> Group:
    lines = [f"{label}: {text}" for label, text in figures.headlines(summary)]
    if summary.has_silent_nodes:
        lines.append("These leave out what is unknown: an image does not print Hopseal's events")
    rows = [["Node", *_COLUMNS.values()]]
    for name, node in summary.nodes.items():
        cells = figures.cells(node)
        rows.append([name, *(cells[key] for key in _COLUMNS)])
    lines += ["", display.columns(rows)]
    if any(node.account and node.account.lifetime_capped for node in summary.nodes.values()):
        lines.append(figures.CAPPED)
    return Group(*_findings(summary), *map(Text, ["", *lines, ""]))

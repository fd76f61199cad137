# SPDX-License-Identifier: Apache-2.0
"""Shows a comparison in a terminal."""

import math
from collections.abc import Iterator
from statistics import fmean

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from hopseal.compare.optimum import TARGET
from hopseal.compare.study import GOOD_FIXED_DELIVERY, MEASURES, Comparison, Row
from hopseal.display import figure

_HEADINGS = (
    "Delivered",
    "Worst\nseed",
    "Data\nradiated\nuJ",
    "Data\ncharge\nuC",
    "Total\nradiated\nuJ",
    "Total\ncharge\nuC",
)
_WORDS = {"radiated": "radiated energy", "battery": "charge"}


def _percent(share: float) -> str:
    """Rounds down, so that 100.00% means all."""
    return f"{math.floor(round(share * 10_000, 6)) / 100:.2f}%"


def _cells(row: Row) -> list[str]:
    if row.energy is None or row.delivery is None or row.worst_delivery is None:
        return [row.name, "stopped"]
    energies = map(figure, vars(row.energy).values())
    return [row.name, _percent(row.delivery), _percent(row.worst_delivery), *energies]


def _verdicts(comparison: Comparison) -> Iterator[str]:
    rows = {row.name: row for row in comparison.policies}
    for objective, bound in comparison.optimum.items():
        row = rows.get(f"margin/{objective}")
        if not (row and row.energy and (spent := getattr(row.energy, MEASURES[objective]))):
            continue
        ratios = [f"{figure(spent / bound.energy)} times the optimum"] if bound.energy else []
        if all(bound.best_fixed):
            best = fmean(each.energy for each in bound.best_fixed if each)
            good = f"each seed's best fixed level that delivered {GOOD_FIXED_DELIVERY:.0%}"
            ratios.append(f"{figure(spent / best)} times {good}")
        zero = rows.get("fixed/0")
        if zero and zero.energy and (plain := getattr(zero.energy, MEASURES[objective])):
            ratios.append(f"{figure(spent / plain)} times fixed/0")
        if ratios:
            yield f"{row.name}, data {_WORDS[objective]}: {'; '.join(ratios)}."


def _warnings(comparison: Comparison) -> Iterator[str]:
    for row in comparison.policies:
        if row.stopped_seeds:
            seeds = ", ".join(map(str, row.stopped_seeds))
            yield f"{row.name} passed --time-limit and was stopped; seeds: {seeds}."
        if cut := [len(run.left_out) for run in row.runs if run.left_out]:
            yield (
                f"{row.name} left nodes out on {len(cut)} of {len(row.runs)} seeds (up to "
                f"{max(cut)}); its energy leaves out their readings."
            )
    if any(bound.delivery < TARGET for bound in comparison.optimum.values()):
        yield f"No policy can deliver {TARGET:.1%}: some nodes have no route at any level."


def render(comparison: Comparison) -> Group:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    table.add_column("Policy", no_wrap=True)
    for heading in _HEADINGS:
        table.add_column(heading, justify="right", overflow="fold")
    for row in comparison.policies:
        table.add_row(*_cells(row), style="yellow" if (row.delivery or 0) < TARGET else "")
    for objective, bound in comparison.optimum.items():
        energies = [figure(bound.energy) if name == objective else "" for name in MEASURES]
        worst = min(each.delivery for each in bound.optima)
        shares = _percent(bound.delivery), _percent(worst)
        table.add_row(f"optimum/{objective}", *shares, *energies, style="bold")
    lines = [
        "",
        f"Simulated; means of {len(comparison.seeds)} seeds. Totals add beacons and ACKs.",
        *_verdicts(comparison),
        *_warnings(comparison),
    ]
    return Group(table, *map(Text, lines))

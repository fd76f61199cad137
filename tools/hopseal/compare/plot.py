# SPDX-License-Identifier: Apache-2.0
"""Plots delivery against energy."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from hopseal.compare.optimum import TARGET
from hopseal.compare.study import MEASURES, Comparison

_PANELS = {
    "data_radiated_uj": "Radiated by data frames (µJ)",
    "data_charge_uc": "Transmit charge of data frames (µC)",
    "total_radiated_uj": "Radiated in all, with beacons and ACKs (µJ)",
    "total_charge_uc": "Transmit charge in all, with beacons and ACKs (µC)",
}
_STYLES = {
    "margin/radiated": ("#0072b2", "o"),
    "margin/battery": ("#009e73", "D"),
    "threshold": ("#d55e00", "^"),
    "threshold_floor": ("#cc79a7", "v"),
}
_GREY = "#666666"
_LOST_TICKS = (0, 0.1, 0.5, 1, 5, 10, 50, 100)
"""The axis is the percentage lost, logarithmic above the first step and labelled as delivery."""


def _lost(delivery: float) -> float:
    return 100 * (1 - delivery)


def _draw_fixed(axes: Axes, points: list[tuple[float, float, str]]) -> None:
    spent, lost, _ = zip(*points, strict=True)
    axes.plot(spent, lost, "s-", color=_GREY, markersize=4, linewidth=0.8, label="fixed (dBm)")
    # Levels can cost almost the same, so their labels take turns at three heights.
    for turn, (x, y, label) in enumerate(sorted(points)):
        offset = 0, (7, -14, -24)[turn % 3]
        axes.annotate(
            label, (x, y), offset, textcoords="offset points", ha="center", color=_GREY, size=8
        )


def _draw(axes: Axes, comparison: Comparison, measure: str) -> None:
    fixed: list[tuple[float, float, str]] = []
    for row in comparison.policies:
        if not (row.energy and row.delivery):
            continue
        mean = getattr(row.energy, measure), _lost(row.delivery)
        if row.fixed_dbm is not None:
            fixed.append((*mean, f"{row.fixed_dbm:+d}" if row.fixed_dbm else "0"))
            continue
        colour, marker = _STYLES[row.name]
        spent = [getattr(run.energy, measure) for run in row.runs]
        lost = [_lost(run.delivery) for run in row.runs]
        axes.plot(spent, lost, marker, color=colour, markersize=3, alpha=0.35)
        axes.plot(*mean, marker, color=colour, markersize=8, label=row.name, zorder=3)
    if fixed:
        _draw_fixed(axes, fixed)
    for objective, bound in comparison.optimum.items():
        if MEASURES[objective] == measure and bound.energy:
            axes.plot(bound.energy, _lost(bound.delivery), "k*", markersize=13, label="optimum")
    axes.axhline(_lost(TARGET), color="black", linestyle=":", linewidth=0.8)


def _scale(axes: Axes) -> None:
    if any(line.get_marker() != "None" for line in axes.lines):
        axes.set_xscale("log")
        low, high = axes.get_xlim()
        if high / low > 4:
            axes.xaxis.set_major_locator(LogLocator(subs=(1,) if high / low > 100 else (1, 2, 5)))
        else:
            axes.set_xscale("linear")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_yscale("symlog", linthresh=_LOST_TICKS[1], linscale=0.5)
    axes.set_yticks(_LOST_TICKS, [f"{100 - lost:g}%" for lost in _LOST_TICKS])
    axes.set_ylim(130, -0.07)
    axes.grid(alpha=0.25)


def draw(comparison: Comparison, path: Path) -> None:
    figure = Figure(figsize=(12, 8), layout="constrained")
    for number, (measure, label) in enumerate(_PANELS.items(), 1):
        axes = figure.add_subplot(2, 2, number, xlabel=label, ylabel="Readings delivered")
        _draw(axes, comparison, measure)
        _scale(axes)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=6, frameon=False)
    if absent := [row.name for row in comparison.policies if not row.delivery]:
        figure.axes[0].set_title(
            f"Stopped, or delivered nothing: {', '.join(absent)}", loc="left", size=9
        )
    figure.suptitle(
        f"{comparison.scenario}, simulated: means of {len(comparison.seeds)} seeds "
        "(faint marks are single seeds). Up and left is better.",
        parse_math=False,
    )
    figure.savefig(path, dpi=110)

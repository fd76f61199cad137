# SPDX-License-Identifier: Apache-2.0
"""Plots where a plan's energy goes, and how its lifetime depends on the rate of readings."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from hopseal.display import duration, lifetime, si
from hopseal.errors import HopsealError
from hopseal.planning.model import Plan, Request, make_plan
from hopseal.quantities import DAY

_TICKS_S = {1: "1 s", 10: "10 s", 60: "1 min", 600: "10 min", 3600: "1 h", DAY: "1 day"}
_SWEEP_S = [DAY ** (step / 60) for step in range(61)]
_OTHER_WAKES_S = (0, 0.125, 0.5, 2)
_OTHER_POLLS_S = (0, 1, 30, 300)


def _days(plan: Plan) -> float:
    return (plan.lifetime_s or (plan.harvest and plan.harvest.dark_s) or 0) / DAY


def _with_interval(request: Request, seconds: float) -> Request:
    if request.schedule:
        return replace(request, schedule=replace(request.schedule, reading_interval_s=seconds))
    return replace(request, sign_interval_s=seconds)


def _alternatives(request: Request) -> dict[str, Request]:
    if not (schedule := request.schedule):
        return {name: replace(request, algorithm=name) for name in request.board.part.algorithms}
    if schedule.wake_interval_s or schedule.forwards:
        return {
            f"listens every {duration(wake)}" if wake else "always listens": replace(
                request, schedule=replace(schedule, wake_interval_s=wake)
            )
            for wake in sorted({*_OTHER_WAKES_S, schedule.wake_interval_s}, reverse=True)
        }
    return {
        f"polls every {duration(poll)}" if poll else "always listens": replace(
            request, schedule=replace(schedule, poll_interval_s=poll)
        )
        for poll in sorted({*_OTHER_POLLS_S, schedule.poll_interval_s}, reverse=True)
    }


def _draw_breakdown(axes: Axes, plan: Plan) -> None:
    watts = plan.by_activity_w
    bars = axes.barh(list(watts), [100 * each / plan.power_w for each in watts.values()])
    axes.bar_label(bars, [si(each, "W") for each in watts.values()], padding=3)
    axes.set_xlabel(f"Share of {si(plan.power_w, 'W')} (%)")
    axes.set_ylim(max(len(watts), 4) - 0.4, -0.6)
    axes.margins(x=0.2)


def _draw_lifetime(axes: Axes, request: Request, plan: Plan) -> None:
    for label, alternative in _alternatives(
        replace(request, budget_j=None, deadline_s=None)
    ).items():
        days = {}
        for seconds in _SWEEP_S:
            # The curve starts where the node can keep up.
            with suppress(HopsealError):
                days[seconds] = _days(make_plan(_with_interval(alternative, seconds)))
        if days:
            axes.plot(list(days), list(days.values()), label=label.replace("$", r"\$"))
    if seconds := plan.schedule.reading_interval_s if plan.schedule else plan.sign_interval_s:
        lasts = lifetime(_days(plan) * DAY, bool(plan.lifetime_capped))
        axes.plot(seconds, _days(plan), "ko", label=f"this plan: {lasts}")
    if plan.shelf_life_s and axes.dataLim.ymax >= plan.shelf_life_s / DAY:
        label = f"capped at the shelf life of {duration(plan.shelf_life_s)}"
        axes.axhline(plan.shelf_life_s / DAY, color="grey", linestyle="--", label=label)
    axes.set(xscale="log", yscale="log")
    axes.set_xticks(list(_TICKS_S), list(_TICKS_S.values()))
    axes.set_xticks([], minor=True)
    axes.yaxis.set_major_locator(LogLocator(numticks=20))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda days, _: f"{days:,.10g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel(f"Time between {'readings' if plan.schedule else 'signatures'}")
    axes.set_ylabel("Lifetime (days)" if plan.lifetime_s else "Time in the dark (days)")
    axes.grid(alpha=0.25)
    axes.legend()


def draw(request: Request, plan: Plan, path: Path) -> None:
    if not _days(plan):
        raise HopsealError("there is nothing to plot without a workload and a battery or capacitor")
    figure = Figure(figsize=(12, 5), layout="constrained")
    _draw_breakdown(figure.add_subplot(1, 2, 1), plan)
    _draw_lifetime(figure.add_subplot(1, 2, 2), request, plan)
    figure.suptitle(f"{plan.board} on {plan.battery or 'a capacitor'}, modelled", parse_math=False)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, dpi=110)
    except OSError as error:
        raise HopsealError(f"cannot write {path}: {error.strerror}") from None

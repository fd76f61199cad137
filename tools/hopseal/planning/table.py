# SPDX-License-Identifier: Apache-2.0
"""Shows a plan in a terminal. Names are shown as plain text, never read as markup."""

from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from hopseal.display import columns, duration, figure, lifetime, si
from hopseal.planning.harvest import Harvest
from hopseal.planning.model import Plan
from hopseal.planning.network import NetworkPlan, NodePlan
from hopseal.planning.processor import Choice
from hopseal.quantities import DAY

_GAP = Text("")


def grid(headings: Sequence[str], rows: Iterable[Sequence[str]], words: int = 1) -> Table:
    """A table whose first columns are words, and the rest numbers."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(heading, justify="left" if index < words else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def _workload(plan: Plan) -> str:
    intervals = {"signs": plan.sign_interval_s}
    if s := plan.schedule:
        intervals = {
            "reads": s.reading_interval_s,
            **intervals,
            "polls": s.poll_interval_s,
            "listens": s.wake_interval_s,
            "updates keys": s.key_update_interval_s,
            "shakes hands": s.handshake_interval_s,
        }
    habits = [f"{verb} every {duration(each)}" for verb, each in intervals.items() if each]
    if not s:
        habits.append("no network")
    elif not s.sleeps:
        habits.append("always listens")
    if s and s.forwards:
        habits.append(f"forwards for {s.forwards} node{'s' * (s.forwards > 1)}")
    return ", ".join(habits).capitalize() + "."


def _battery(plan: Plan) -> str:
    return str(plan.battery) + (
        "" if plan.temperature_c is None else f" at {plan.temperature_c:g} C"
    )


def _summary(plan: Plan) -> Iterator[Text]:
    setup = [si(plan.voltage_v, "V"), plan.algorithm]
    if plan.clock_hz:
        setup.insert(1, si(plan.clock_hz, "Hz"))
    if plan.schedule:
        setup.append(f"sending at {plan.dbm} dBm")
    yield Text(f"A model of {plan.board}: {', '.join(setup)}.\n{_workload(plan)}\n")
    if plan.lifetime_s and plan.usable_j:
        lasts = lifetime(plan.lifetime_s, bool(plan.lifetime_capped))
        hours = "" if plan.lifetime_capped else f" ({figure(plan.lifetime_s / 3600)} h)"
        store = f"{_battery(plan)}, with {figure(plan.usable_j)} J usable"
        yield Text(f"Lifetime: {lasts}{hours} on {store}", style="bold")
    draw = f"Mean draw: {si(plan.power_w, 'W')} ({si(plan.power_w / plan.voltage_v, 'A')})"
    on = f"; radio on {figure(100 * plan.radio_on_fraction)}% of the time" if plan.schedule else ""
    yield Text(draw + on)


def _breakdown(heading: str, watts: dict[str, float], total: float) -> Table:
    rows = ((k, si(w, "W"), si(w * DAY, "J"), f"{w / total:.2%}") for k, w in watts.items())
    return grid((heading, "Power", "Each day", "Share"), rows)


def _operations(plan: Plan) -> Table:
    rows = (
        (
            each.algorithm,
            each.operation,
            si(each.time_s, "s") if each.time_s else "-",
            si(each.energy_j, "J"),
            "-" if each.per_store is None else f"{each.per_store:,}",
        )
        for each in plan.operations
    )
    store = "Per charge" if plan.harvest and not plan.battery else "Per battery"
    return grid(("Algorithm", "Operation", "Time", "Energy", store), rows, words=2)


def _harvest(h: Harvest) -> Iterator[RenderableType]:
    lines = [
        f"Capacitor: {si(h.capacitor_f, 'F')} at {si(h.full_v, 'V')}, "
        f"with {si(h.usable_j, 'J')} usable"
    ]
    if h.dark_s and h.dark_to_zero_s:
        ideal = f"{duration(h.dark_to_zero_s)} if it could be drained to 0 V"
        lines.append(f"Time in the dark: {duration(h.dark_s)} ({ideal})")
        area = f", {figure(h.panel_m2 * 1e4)} cm2" if h.panel_m2 else ""
        lines.append(
            f"Panel: {si(h.panel_w, 'W')} ({si(h.panel_a, 'A')} at {si(h.panel_v, 'V')}{area}) "
            f"with {duration(h.daylight_s)} of light a day"
        )
    if h.recharge_s:
        lines.append(f"The given panel fills the capacitor in {duration(h.recharge_s)}")
    rows = (
        (name, si(gate.energy_j, "J"), f"{gate.start_v:.3f} V", f"{gate.rule_v:.3f} V")
        for name, gate in h.gates.items()
    )
    yield Text("\n".join(lines) + "\n")
    yield grid(("Gated work", "Energy", "Start voltage", "By the rule alone"), rows)


def _clock(choice: Choice) -> Table:
    rows = (
        (
            name,
            si(p.clock_hz, "Hz") if p.clock_hz else "fixed",
            si(p.voltage_v, "V"),
            si(p.time_s, "s"),
            si(p.energy_j, "J"),
        )
        for name, p in (("slowest", choice.slowest), ("cheapest", choice.cheapest))
    )
    return grid(("Within the limit", "Clock", "Voltage", "Time", "Energy"), rows)


def render(plan: Plan, *, operations: bool = False) -> Group:
    parts: list[RenderableType] = [*_summary(plan)]
    if plan.power_w:
        parts += [_GAP, _breakdown("Activity", plan.by_activity_w, plan.power_w)]
        parts += [_GAP, _breakdown("State", plan.by_state_w, plan.power_w)]
    if operations:
        parts += [_GAP, _operations(plan)]
    if plan.harvest:
        parts += [_GAP, *_harvest(plan.harvest)]
    if plan.clock:
        parts += [_GAP, _clock(plan.clock)]
    if plan.warnings:
        parts += [_GAP, *(Text(f"Warning: {each}", style="yellow") for each in plan.warnings)]
    return Group(*parts)


def _row(node: NodePlan) -> list[str]:
    plan = node.plan
    if not (plan and plan.schedule):
        return [
            node.role,
            "-",
            "-",
            "-",
            "-",
            "on mains" if node.role == "sink" else "never joined",
            "",
        ]
    return [
        node.role,
        node.parent or "-",
        str(plan.schedule.forwards),
        f"{plan.dbm} dBm",
        si(plan.power_w / plan.voltage_v, "A"),
        lifetime(plan.lifetime_s, bool(plan.lifetime_capped)) if plan.lifetime_s else "-",
        next(iter(plan.by_activity_w)),
    ]


def of_network(network: NetworkPlan) -> str:
    headings = ["Node", "Role", "Parent", "Below", "Power", "Current", "Lasts", "Most goes to"]
    text = columns([headings, *([name, *_row(node)] for name, node in network.nodes.items())])
    plans = {
        name: node.plan
        for name, node in network.nodes.items()
        if node.plan and node.plan.lifetime_s
    }
    if not plans:
        return text
    name, first = min(plans.items(), key=lambda item: item[1].lifetime_s or 0)
    lasts = lifetime(first.lifetime_s or 0, bool(first.lifetime_capped))
    return (
        f"The first battery to run out is {name}'s, after {lasts}.\n"
        f"Modelled for {first.board} on {_battery(first)}.\n\n{text}"
    )

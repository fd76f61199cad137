# SPDX-License-Identifier: Apache-2.0
"""Runs a scenario from start to end: provision, emulate, sum up."""

import contextlib
import dataclasses
import json
import re
import secrets
from collections.abc import Callable, Iterable
from pathlib import Path

from hopseal.errors import HopsealError
from hopseal.sim import (
    findings,
    folder,
    gdb,
    host,
    images,
    live,
    network,
    plan,
    renode,
    updates,
    wire,
)
from hopseal.sim.console import History
from hopseal.sim.fates import Fates
from hopseal.sim.run import Run
from hopseal.sim.scenario import Scenario
from hopseal.sim.station import GATEWAY_LOG, Station
from hopseal.sim.summary import Summary, summarise
from hopseal.sim.timeline import QUESTIONS_BEGIN_US, Timeline
from hopseal.units import SECOND

SUMMARY_JSON = "summary.json"
KEY_TABLE = "ieee802154_keys"
REPORT_HTML = "report.html"

ENGINES: dict[str, tuple[plan.Engine, Callable[[Scenario, Path | None], list[Path]]]] = {
    "renode": (renode.run, images.for_renode),
    "host": (host.run, images.for_host),
}

_AES_KEY = re.compile(r"[0-9a-fA-F]{32}")


@dataclasses.dataclass(frozen=True)
class Result:
    summary: Summary
    warnings: list[str]
    has_key_table: bool
    run: Run
    fates: Fates


def simulate(
    scenario: Scenario,
    out_dir: Path,
    engine: str = "renode",
    firmware: Path | None = None,
    progress: plan.Progress = lambda _: None,
    warn: Callable[[str], None] = lambda _: None,
    debug: gdb.Request | None = None,
    on_live: Callable[[], None] | None = None,
) -> Result:
    """Run a scenario and write its files. Nothing is written if the scenario is refused.

    `warn` gets a warning that cannot wait for the end. The result has it too, among the others.
    With `on_live` the run is live, and it is called once the nodes' ports answer.
    """
    run_engine, find_images = ENGINES[engine]
    timeline = Timeline(scenario)
    programs = find_images(scenario, firmware)
    if engine == "renode":
        images.check_senders(scenario, timeline.sendings, programs)
    nodes = network.provision(scenario, programs)
    if debug and engine != "renode":
        raise HopsealError("--gdb is for the renode engine; the host engine runs no image")
    if on_live:
        live.check(len(nodes))
    if on_live or scenario.values.gateway:
        folder.check(out_dir)
    _prepare(out_dir, nodes)
    early: list[str] = []

    def warn_now(warning: str) -> None:
        early.append(warning)
        warn(warning)

    def unmodelled(index: int, part: str) -> None:
        name = scenario.nodes[index].name
        warn_now(f"{name!r} used {part}, which is not modelled; it may wait for it for ever")

    station = terminals = None
    with contextlib.ExitStack() as stack:
        ready = stack.enter_context(gdb.listening(debug, nodes, out_dir)) if debug else nodes
        planned = make_plan(scenario, timeline, ready)
        if on_live:
            if scenario.values.gateway:
                warn_now("with --live the scenario's gateway is not run; use `hopseal gateway`")
            folder.write(scenario, out_dir)
            # A gateway may outlast this run, and tells one boot from another by its entropy.
            planned = dataclasses.replace(planned, salt=secrets.randbits(31))
            terminals = stack.enter_context(live.terminals(nodes, out_dir, on_live))
            planned = stack.enter_context(wire.joined(planned, terminals))
        elif scenario.values.gateway:
            station = Station(scenario, timeline, planned, out_dir)
            planned = stack.enter_context(station.attached())
        try:
            run_engine(planned, out_dir, progress, unmodelled)
        except KeyboardInterrupt:
            # This is how most live runs end, and their capture is still worth reading.
            if on_live:
                _write_key_table([History.read(out_dir / n.log_name) for n in nodes], out_dir)
            raise
    if terminals and engine == "renode":
        early += [
            f"{scenario.nodes[index].name!r} had a gateway: its log, and so the summary, lack what "
            "went over that link"
            for index in sorted(terminals.linked)
        ]

    histories = [History.read(out_dir / node.log_name) for node in nodes]
    run = Run(engine, scenario, timeline, nodes, histories, station.outcome() if station else None)
    fates = Fates(run)
    summary = summarise(run, out_dir, fates)
    summary = dataclasses.replace(summary, findings=findings.find(run, summary, fates))
    table = _write_key_table(histories, out_dir)
    text = json.dumps(summary.as_json(), indent=2, ensure_ascii=False)
    (out_dir / SUMMARY_JSON).write_text(text + "\n", "utf-8")
    return Result(summary, early + _warnings(run), bool(table), run, fates)


def make_plan(scenario: Scenario, timeline: Timeline, nodes: tuple[plan.Node, ...]) -> plan.Plan:
    values = scenario.values
    # The last questions wake a sleeping node's console, which is no part of its own current.
    span = (values.measure_from, values.duration - QUESTIONS_BEGIN_US)
    totals = [plan.Totals(time_us) for time_us in span if span[0] < span[1]]
    wishes = [wish for _, wish in timeline.updates]
    return plan.Plan(
        values.duration,
        values.seed,
        values.channel.planned(),
        nodes,
        tuple(sorted([*totals, *timeline.actions], key=lambda action: action.time_us)),
        measured=timeline.measured is not None,
        images=tuple(updates.first_images(scenario, wishes) if wishes else ()),
    )


def key_table(histories: Iterable[History]) -> str:
    """Write the logged keys as Wireshark's table of IEEE 802.15.4 keys, each once."""
    rows = dict.fromkeys(
        f'"{key.lower()}","{index}","No hash"\n'
        for history in histories
        for key, index in history.keys
        if _AES_KEY.fullmatch(key) and 0 <= index <= 255
    )
    return "".join(rows)


def _write_key_table(histories: Iterable[History], out_dir: Path) -> str:
    if table := key_table(histories):
        (out_dir / KEY_TABLE).write_text(table, "ascii")
    return table


def _prepare(out_dir: Path, nodes: Iterable[plan.Node]) -> None:
    """Clear what an earlier run wrote, so that none of it can pass for this run's."""
    try:
        out_dir.mkdir(parents=True, exist_ok=True)
        records = (plan.AIR_PCAP, plan.AIR_CSV, plan.RADIO_CSV, plan.TOTALS_CSV)
        for name in (SUMMARY_JSON, KEY_TABLE, REPORT_HTML, GATEWAY_LOG, *records):
            (out_dir / name).unlink(missing_ok=True)
        for node in nodes:
            (out_dir / node.log_name).write_bytes(b"")
    except OSError as error:
        raise HopsealError(f"cannot write to the folder {out_dir}: {error.strerror}") from None


def _warnings(run: Run) -> list[str]:
    warnings = []
    if (measured := run.timeline.measured) and measured.left_us < run.scenario.values.duration:
        end_s = measured.left_us / SECOND
        warnings.append(f"the trace ends at {end_s:,.0f} s of the run; its last links then stay")
    for index, (node, history) in enumerate(zip(run.scenario.nodes, run.histories, strict=True)):
        if run.timeline.powered_us[index] >= SECOND and not (history.firmware or history.halted):
            warnings.append(f"{node.name!r} printed no boot event; see {run.nodes[index].log_name}")
        warnings += [
            f"{node.name!r} ignored the setting {name!r}, which is beyond what its image allows"
            for name in sorted(history.ignored_settings)
        ]
        warnings += [
            f"{node.name!r} refused a console command at {time_us / SECOND:.3f} s: {reason!r}"
            for time_us, reason in history.refused_commands
        ]
    return warnings

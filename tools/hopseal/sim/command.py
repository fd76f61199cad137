# SPDX-License-Identifier: Apache-2.0
"""The command line of `hopseal sim` and `hopseal demo`."""

import argparse
import shlex
import sys
from pathlib import Path

from rich import progress
from rich.console import Console

from hopseal import shipped, wireshark
from hopseal.errors import HopsealError
from hopseal.report.page import write_report
from hopseal.sim import folder, gdb, live, network, runner, table
from hopseal.sim.scenario import Scenario
from hopseal.units import SECOND, format_time

ABOUT = "run a scenario on a simulated network"
DEMO_ABOUT = "simulate a small house, and write its report"

_HALT_ADVICE = {"settings": "a setting is beyond what its image allows"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=_run)
    parser.add_argument("scenario", type=Path, metavar="SCENARIO.yaml")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="for the report, capture and logs"
    )
    parser.add_argument(
        "--engine",
        type=str.lower,
        choices=runner.ENGINES,
        default="renode",
        help="renode runs real firmware (the default); host is for large or long runs",
    )
    parser.add_argument(
        "--firmware",
        type=Path,
        metavar="ELF",
        help="the image for Renode, or a build folder with MCUboot (default: the bare image)",
    )
    parser.add_argument(
        "--gdb", metavar="NODE", help="wait for GDB at this node's first instruction, in Renode"
    )
    parser.add_argument(
        "--live",
        action="store_true",
        help="run at the wall clock's speed, with each node's port as DIR/NAME.pty",
    )
    parser.add_argument("--seed", metavar="N", help="in place of the scenario's seed")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change a config key, channel.KEY or a key such as duration; may be repeated",
    )


def add_demo_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default="hopseal-demo", metavar="DIR", help="default: %(default)s"
    )
    parser.set_defaults(handler=_demo)


def _demo(args: argparse.Namespace) -> None:
    parser = argparse.ArgumentParser()
    add_arguments(parser)
    scenario = shipped.RENODE / "scenarios" / "house7.yaml"
    _run(parser.parse_args([str(scenario), "--engine=host", f"--out={args.out}"]))
    print(f"To try a layout of your own, copy {scenario} and give it to `hopseal sim`.")


def _progress_bar() -> progress.Progress:
    console = Console(stderr=True)
    return progress.Progress(
        progress.TextColumn("Simulating"),
        progress.BarColumn(),
        progress.TextColumn("{task.completed:,.0f} of {task.total:,.0f} virtual s"),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )


def _invite(command: str) -> None:
    print(f"Waiting for GDB: {command}", flush=True)


def _introduce(scenario: Scenario, out: Path) -> None:
    sinks = [
        str(out / live.port_name(network.log_name(node.name, index)))
        for index, node in enumerate(scenario.nodes)
        if node.collects
    ]
    command = ["hopseal", "gateway", *sinks, "--network", str(out / folder.NAME)]
    wireshark.copy_dissector(out)
    print(f"Live for {format_time(scenario.values.duration)}; Ctrl-C ends. In another terminal:")
    print(f"  {shlex.join(command)}", flush=True)


def _run(args: argparse.Namespace) -> None:
    seed = [] if args.seed is None else [f"seed={args.seed}"]
    scenario = Scenario(args.scenario, args.set + seed)
    shown: set[str] = set()

    def warn(warning: str) -> None:
        if warning not in shown:
            shown.add(warning)
            print(f"hopseal: warning: {warning}", file=sys.stderr)

    with _progress_bar() as bar:
        task = bar.add_task("", total=scenario.values.duration / SECOND)
        result = runner.simulate(
            scenario,
            args.out,
            args.engine,
            args.firmware,
            lambda done_us: bar.update(task, completed=done_us / SECOND),
            warn,
            None if args.gdb is None else gdb.Request.of(scenario, args.gdb, _invite),
            (lambda: _introduce(scenario, args.out)) if args.live else None,
        )

    # The files come first, since whoever reads our output may stop early.
    wireshark.copy_dissector(args.out)
    report = write_report(result, args.out)
    Console(highlight=False, soft_wrap=True).print(table.render(result.summary))
    print(f"Summary: {args.out / runner.SUMMARY_JSON}")
    print(f"Capture: {wireshark.tshark_command(args.out, result.has_key_table)}")
    print(f"Report:  {report}")
    for warning in result.warnings:
        warn(warning)
    for name, node in result.summary.nodes.items():
        if node.halted:
            raise HopsealError(
                f"{name!r} halted: {_HALT_ADVICE.get(node.halted, repr(node.halted))}"
            )
    if failures := result.summary.failures:
        more = len(failures) - 1
        raise HopsealError(failures[0] + (f"; the summary has {more:,} more" if more else ""))

# SPDX-License-Identifier: Apache-2.0
"""The `hopseal` command."""

import argparse
import shlex
import signal
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from rich import progress
from rich.console import Console

from hopseal import wireshark
from hopseal.changes import command as changes
from hopseal.compare import command as compare
from hopseal.errors import HopsealError
from hopseal.firmware import command as firmware
from hopseal.fleet import command as fleet
from hopseal.gateway import ask
from hopseal.gateway import command as gateway
from hopseal.planning import command as planning
from hopseal.report.page import write_report
from hopseal.sim import folder, gdb, live, network, resc, runner, table
from hopseal.sim.scenario import Scenario
from hopseal.units import SECOND, format_time

_HALT_ADVICE = {"settings": "a setting is beyond what its image allows"}


def _version() -> str:
    try:
        return metadata.version("hopseal")
    except metadata.PackageNotFoundError:
        return "not installed; run from its source"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hopseal", description="Tools for Hopseal networks.")
    parser.add_argument("--version", action="version", version=_version())
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    fleet.add_commands(commands)
    ask.add_commands(commands)
    firmware.add_commands(commands)
    changes.add_commands(commands)

    about = "run a scenario on a simulated network"
    sim = commands.add_parser("sim", help=about, description=about.capitalize() + ".")
    sim.set_defaults(handler=_sim)
    sim.add_argument("scenario", type=Path, metavar="SCENARIO.yaml")
    sim.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="for the report, capture and logs"
    )
    sim.add_argument(
        "--engine",
        type=str.lower,
        choices=runner.ENGINES,
        default="renode",
        help="renode runs real firmware (the default); host is for large or long runs",
    )
    sim.add_argument(
        "--firmware",
        type=Path,
        metavar="ELF",
        help="the image for Renode, or the folder of a build with MCUboot (default: the bare image)",
    )
    sim.add_argument(
        "--gdb", metavar="NODE", help="wait for GDB at this node's first instruction, in Renode"
    )
    sim.add_argument(
        "--live",
        action="store_true",
        help="run at the wall clock's speed, with each node's port as DIR/NAME.pty",
    )
    sim.add_argument("--seed", metavar="N", help="in place of the scenario's seed")
    sim.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change a config key, channel.KEY or a key such as duration; may be repeated",
    )

    modules = {"gateway": gateway, "resc": resc, "compare": compare, "plan": planning}
    for name, module in modules.items():
        about = module.ABOUT
        module.add_arguments(
            commands.add_parser(name, help=about, description=about.capitalize() + ".")
        )
    return parser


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


def _sim(args: argparse.Namespace) -> None:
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

    Console(highlight=False).print(table.render(result.summary))
    print(f"Summary: {args.out / runner.SUMMARY_JSON}")
    wireshark.copy_dissector(args.out)
    print(f"Capture: {wireshark.tshark_command(args.out, result.has_key_table)}")
    print(f"Report:  {write_report(result, args.out)}")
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


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    # Unwinding on SIGTERM lets an engine stop the process that it started.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        args.handler(args)
    except (HopsealError, OSError) as error:
        print(f"hopseal: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("hopseal: interrupted", file=sys.stderr)
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0

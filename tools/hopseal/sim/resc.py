# SPDX-License-Identifier: Apache-2.0
"""The `hopseal resc` command: a folder from which plain Renode opens a scenario's network."""

import argparse
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from hopseal.errors import HopsealError
from hopseal.sim import images, network, plan, renode, renode_plan, runner
from hopseal.sim.scenario import Scenario
from hopseal.sim.timeline import Timeline

ABOUT = "write a script that opens a scenario's network in Renode"
SCRIPT = "network.resc"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=_command)
    parser.add_argument("scenario", type=Path, metavar="SCENARIO.yaml")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="for the script, models and images"
    )
    parser.add_argument("--firmware", type=Path, metavar="ELF", help="default: the bare image")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="as for hopseal sim"
    )


def export(scenario: Scenario, out_dir: Path, firmware: Path | None = None) -> None:
    """Write the script and all that it needs into a folder, which may be moved."""
    if re.search(r"[\s;]", str(out_dir.absolute())):
        raise HopsealError(f"Renode cannot open a path with a space or ';': {out_dir.absolute()}")
    if scenario.values.gateway:
        cause = "gateway: only `hopseal sim` can run one"
        raise scenario.error(("gateway",), cause)
    timeline = Timeline(scenario)
    programs = images.for_renode(scenario, firmware)
    images.check_senders(scenario, timeline.sendings, programs)
    nodes = network.provision(scenario, programs)
    out_dir.mkdir(parents=True, exist_ok=True)
    renode_plan.prepare(runner.make_plan(scenario, timeline, nodes), out_dir)
    script = (out_dir / renode_plan.SCRIPT).replace(out_dir / SCRIPT)
    script.write_text("".join(f"{line}\n" for line in _lines(nodes)), "ascii")


def _lines(nodes: tuple[plan.Node, ...]) -> Iterator[str]:
    yield ":name: Hopseal"
    yield ':description: Run it with hopseal Start or hopseal RunFor "10", never with start.'
    yield from ("logLevel 3", "include $ORIGIN/models.cs")
    for node in nodes:
        # Unlike the node's name, its log's name has no character that means anything to Renode.
        yield f"\n# {node.log_name.removesuffix('.log')}, {node.eui64.hex()}"
        yield f'mach create "node{node.index}"'
        yield "machine LoadPlatformDescription $ORIGIN/nrf52840.repl"
        yield f"sysbus LoadBinary $ORIGIN/node{node.index}.bin 0"
        yield f"sysbus LoadSymbolsFrom $ORIGIN/node{node.index}.elf"
        # Without windows, Renode shows a console in its log.
        yield from ("logLevel 1 sysbus.uart0", "showAnalyzer sysbus.uart0")
    yield "\nemulation CreateHopsealNetwork $ORIGIN/plan.txt"


def _launcher() -> str:
    """The words that start the Renode that is installed, if one is."""
    try:
        program = renode.find_renode()
    except HopsealError:
        return "renode"
    variables = renode.conda_variables(program).items()
    return " ".join([*(f"{k}={shlex.quote(v)}" for k, v in variables), shlex.quote(str(program))])


def _command(args: argparse.Namespace) -> None:
    export(Scenario(args.scenario, args.set), args.out, args.firmware)
    print(f"Open it with: {_launcher()} --console {shlex.quote(str(args.out / SCRIPT))}")
    print('Then type:    hopseal Start, or hopseal RunFor "10"')

# SPDX-License-Identifier: Apache-2.0
"""The `hopseal` command."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import metadata

from hopseal.changes import command as changes
from hopseal.compare import command as compare
from hopseal.errors import HopsealError
from hopseal.firmware import command as firmware
from hopseal.fleet import command as fleet
from hopseal.gateway import ask
from hopseal.gateway import command as gateway
from hopseal.planning import command as planning
from hopseal.sim import command as sim
from hopseal.sim import resc

_BROKEN_PIPE = 141
"""What a shell reports for a program that SIGPIPE ended."""


def _version() -> str:
    try:
        return metadata.version("hopseal")
    except metadata.PackageNotFoundError:
        return "not installed; run from its source"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hopseal",
        description="Tools for Hopseal networks.",
        epilog="New here? Try `hopseal demo`. `hopseal COMMAND --help` tells more of each.",
    )
    parser.add_argument("--version", action="version", version=_version())
    parser.set_defaults(handler=lambda _: parser.print_help())
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def add(name: str, about: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=about, description=about.capitalize() + ".")

    sim.add_demo_arguments(add("demo", sim.DEMO_ABOUT))
    modules = {"sim": sim, "plan": planning, "compare": compare, "resc": resc, "gateway": gateway}
    for name, module in modules.items():
        module.add_arguments(add(name, module.ABOUT))
    for group in (fleet, ask, firmware, changes):
        group.add_commands(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    args = _parser().parse_args(argv)
    # Unwinding on SIGTERM lets an engine stop the process that it started.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        args.handler(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more as it ends.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except (HopsealError, OSError) as error:
        print(f"hopseal: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("hopseal: interrupted", file=sys.stderr)
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0

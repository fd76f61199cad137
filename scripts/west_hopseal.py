# SPDX-License-Identifier: Apache-2.0
"""`west hopseal`: this module's command line, with no need to install the package."""

import sys
from pathlib import Path

from west.commands import WestCommand

ROOT = Path(__file__).resolve().parents[1]


class Hopseal(WestCommand):
    def __init__(self):
        about = "provision, monitor and simulate Hopseal networks"
        super().__init__("hopseal", about, about, accepts_unknown_args=True)

    def do_add_parser(self, parser_adder):
        # With no option prefix that anyone types, every word reaches hopseal's parser in order.
        parser = parser_adder.add_parser(
            self.name, help=self.help, add_help=False, prefix_chars="\0"
        )
        parser.add_argument("words", nargs="*")
        return parser

    def do_run(self, args, unknown):
        sys.path.insert(0, str(ROOT / "tools"))
        try:
            from hopseal.cli import main
        except ModuleNotFoundError as error:
            self.die(f"the Python package {error.name} is missing: run `pip install {ROOT}`")
        sys.exit(main(args.words))

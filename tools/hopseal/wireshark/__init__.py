# SPDX-License-Identifier: Apache-2.0
"""The Wireshark dissector, which each run gets a copy of."""

import shlex
from importlib import resources
from pathlib import Path

from hopseal.sim.plan import AIR_PCAP

DISSECTOR = "hopseal.lua"


def copy_dissector(folder: Path) -> None:
    (folder / DISSECTOR).write_bytes(resources.files(__package__).joinpath(DISSECTOR).read_bytes())


def tshark_command(folder: Path, has_key_table: bool) -> str:
    """Give a shell command that shows the capture in a run's folder."""
    keys = f"WIRESHARK_CONFIG_DIR={shlex.quote(str(folder))} " if has_key_table else ""
    words = ["tshark", "-r", str(folder / AIR_PCAP), "-X", f"lua_script:{folder / DISSECTOR}"]
    return keys + shlex.join(words)

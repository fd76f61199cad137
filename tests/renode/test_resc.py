# SPDX-License-Identifier: Apache-2.0
"""Plain Renode opens what `hopseal resc` wrote, and its Monitor drives the network."""

import os
import re
import select
import subprocess
import time
import tty

from hopseal.cli import main
from hopseal.sim import renode
from hopseal.sim.console import read_events

FAILURE = re.compile(rb"There was an error|Could not tokenize|No such command")
SCENARIO = """
duration: 10s
config: {reading_interval: 1s}
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: 'x"; quit; $y', at: [5, 0, 0]}
"""


def read_until(descriptor: int, wanted: bytes) -> bytes:
    seen, deadline = b"", time.monotonic() + renode.PATIENCE_S
    while wanted not in seen:
        assert time.monotonic() < deadline and not FAILURE.search(seen), seen[-2000:]
        if select.select([descriptor], [], [], 1)[0]:
            chunk = os.read(descriptor, 65536)
            assert chunk, seen[-2000:]
            seen += chunk
    return seen


def test_the_monitor_runs_the_network_and_a_terminal_reaches_a_console(tmp_path, bare_image):
    scenario, port = tmp_path / "two.yaml", tmp_path / "port"
    scenario.write_text(SCENARIO)
    command = ["resc", scenario, "--firmware", bare_image, "--out", tmp_path / "written"]
    assert main([str(word) for word in command]) == 0
    folder = (tmp_path / "written").rename(tmp_path / "moved")
    assert "quit" not in (folder / "network.resc").read_text()

    program = renode.find_renode()
    with subprocess.Popen(
        [program, "--console", "--disable-gui", "--plain", folder / "network.resc"],
        env=renode._environment(program, tmp_path),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
    ) as monitor:

        def type_in(*lines: str) -> None:
            monitor.stdin.write("".join(f"{line}\n" for line in lines).encode())

        try:
            type_in('hopseal RunFor "8"', "hopseal Reboot 1", "hopseal Move 1 7.5 -2 0")
            type_in('hopseal RunFor "0.25"')
            read_until(monitor.stdout.fileno(), b'"event":"reading"')
            type_in(
                'mach set "node0"',
                f'emulation CreateUartPtyTerminal "term" "{port}"',
                "connector Connect sysbus.uart0 term",
                'hopseal Type 1 "hopseal nonsense"',
                "hopseal Start",
            )
            read_until(monitor.stdout.fileno(), b"unknown_command")
            with port.open("r+b", buffering=0) as terminal:
                tty.setraw(terminal)
                terminal.write(b"hopseal counters\n")
                read_until(terminal.fileno(), b'"event":"counters"')
                terminal.write(b"hopseal nonsense\n")
                read_until(terminal.fileno(), b"unknown_command")
            type_in("hopseal Pause", "quit")
            monitor.communicate(timeout=renode.PATIENCE_S)
        finally:
            monitor.kill()

    boots = [time_us for time_us, _ in read_events(folder / "node1.log", ("boot",))]
    assert [round(time_us / 1e6) for time_us in boots] == [0, 8]
    assert len((folder / "air.csv").read_text().splitlines()) > 20


def test_a_folder_that_renode_could_not_open_is_refused(tmp_path, capsys):
    (tmp_path / "two.yaml").write_text(SCENARIO)
    assert main(["resc", str(tmp_path / "two.yaml"), "--out", str(tmp_path / "my net")]) == 1
    assert "a path with a space" in capsys.readouterr().err
    assert not (tmp_path / "my net").exists()

# SPDX-License-Identifier: Apache-2.0
"""The real commands on a live network. Nothing here is timed: each wait is only a limit."""

import contextlib
import os
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest
from virtual_site import write_scenario

from hopseal.fleet.folder import Folder
from hopseal.gateway import files
from hopseal.gateway.router import node_address

PATIENCE_S = 120
HOPSEAL = (sys.executable, "-m", "hopseal")


def wait_until(condition, explain=lambda: None):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.1)
    return result


class LiveSite(contextlib.ExitStack):
    def __init__(self, folder: Path):
        super().__init__()
        self.folder, self.out = folder, folder / "out"
        self.network = self.out / "network"
        self.within = []
        self.root = Path("/")
        """How this process sees the files of the commands that it starts."""
        self._logs = 0

    def isolate(self):
        """Run every later command in new network and mount namespaces."""
        user = ["--user"] if os.geteuid() else []
        make = ["unshare", "--net", "--mount", *["--map-root-user"] * bool(user)]
        probe = subprocess.run([*make, "true"], capture_output=True, text=True)
        if probe.returncode:
            pytest.skip(f"cannot make a network namespace: {probe.stderr.strip()}")
        if not os.access("/dev/net/tun", os.R_OK | os.W_OK):
            pytest.skip("cannot open /dev/net/tun")
        holder = self.enter_context(
            subprocess.Popen(
                [*make, "sh", "-c", "echo; exec cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
        )
        holder.stdout.readline()
        enter = ["nsenter", f"--target={holder.pid}", "--net", "--mount", "--preserve-credentials"]
        self.within, self.root = [*enter, *user], Path(f"/proc/{holder.pid}/root")
        assert self.run("ip", "link", "set", "lo", "up").returncode == 0

    def run(self, *words):
        command = [*self.within, *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, timeout=2 * PATIENCE_S)

    def hopseal(self, *words):
        return self.run(*HOPSEAL, *words, "--network", self.network, "--timeout", f"{PATIENCE_S}s")

    def start(self, *words, program=HOPSEAL):
        """The process gets `said`, which gives its output, and `says`, which waits for some."""
        self._logs += 1
        log = self.folder / f"{self._logs}.txt"
        with log.open("w") as output:
            command = [*self.within, *program, *map(str, words)]
            process = self.enter_context(subprocess.Popen(command, stdout=output, stderr=output))
        self.callback(process.terminate)
        process.said = log.read_text

        def says(text, times=1):
            wait_until(lambda: process.poll() is not None or process.said().count(text) >= times)
            assert process.said().count(text) >= times, process.said()

        process.says = says
        return process

    def simulate(self, nodes, *options, **keys):
        config = {"reading_interval": "1s", "poll_interval": "1s"}
        scenario = write_scenario(self.folder, nodes, **{"duration": "1h", "config": config} | keys)
        engine = options or ("--engine", "host")
        simulation = self.start("sim", scenario, "--out", self.out, "--live", *engine)
        simulation.says("Live for")
        self.eui64 = {entry.name: entry.eui64 for entry in Folder(self.network).read().entries}
        self.prefix = files.kept_prefix(self.network)
        return simulation

    def port(self, name):
        return self.out / f"{name}.pty"

    def gateway(self, *sinks, options=()):
        process = self.start("gateway", *map(self.port, sinks), "--network", self.network, *options)
        process.says(" is up on ", len(sinks))
        return process

    def address(self, name):
        return str(node_address(self.prefix, self.eui64[name]))

    def reach(self, name, *options):
        """Give the output of the first `ping` that is answered."""

        def answered():
            result = self.run("ping", "-c", 1, "-W", 5, *options, self.address(name))
            return result.returncode == 0 and result.stdout

        return wait_until(answered, lambda: f"{name} did not answer")

    def query(self, text, *values):
        with contextlib.closing(sqlite3.connect(self.network / files.STORE)) as database:
            return database.execute(text, values).fetchall()

    def readings(self, name):
        rows = self.query("SELECT seq FROM readings WHERE node = ? ORDER BY seq", self.eui64[name])
        return [seq for (seq,) in rows]

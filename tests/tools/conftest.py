# SPDX-License-Identifier: Apache-2.0
import contextlib
import getpass
import io
import sys
from collections.abc import Callable
from pathlib import Path

import pytest
from scripted_board import SENSOR, Board

from hopseal import cli
from hopseal.fleet import monitor
from hopseal.fleet.folder import Folder
from hopseal.fleet.journal import Journal
from hopseal.fleet.recorder import Recorder

PAIR = """\
duration: 60s
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: one, at: [10, 0, 0]}
"""


@pytest.fixture
def pair(tmp_path: Path) -> Callable[..., Path]:
    """Writes a scenario of a sink and one member, with more text from line 5 on."""

    def write(more: str = "") -> Path:
        path = tmp_path / "pair.yaml"
        path.write_text(PAIR + more, "utf-8")
        return path

    return write


@pytest.fixture
def hopseal(tmp_path, monkeypatch, capsys):
    """Run the command in an empty folder. Give its output, or its error if it is to fail."""
    monkeypatch.chdir(tmp_path)
    for name in ("HOPSEAL_NETWORK", "HOPSEAL_PASSPHRASE", "HOPSEAL_NEW_PASSPHRASE"):
        monkeypatch.delenv(name, raising=False)

    def run(*words, fails=False):
        status = cli.main(words)
        out, err = capsys.readouterr()
        assert bool(status) == fails, err
        run.warnings = err
        return err if fails else out

    return run


@pytest.fixture
def terminal(hopseal, monkeypatch):
    """Put the command on a terminal at which these lines are typed. Gives what is left unread."""

    def type_lines(*lines):
        keyboard = io.StringIO("".join(f"{line}\n" for line in lines))
        keyboard.isatty = lambda: True
        monkeypatch.setattr(sys, "stdin", keyboard)
        monkeypatch.setattr(type(sys.stderr), "isatty", lambda _: True, raising=False)
        monkeypatch.setattr(getpass, "getpass", lambda _: next(keyboard).removesuffix("\n"))
        return keyboard

    return type_lines


@pytest.fixture
def network(hopseal, tmp_path):
    hopseal("init")
    return Folder(tmp_path / "hopseal-network")


@pytest.fixture
def board(network):
    board = Board()
    yield board
    board.unplug()


@pytest.fixture
def sink(hopseal, board):
    """An enrolled sink, in a network whose sensor has a name that looks like a formula."""
    hopseal("enrol", "port", "--name", "gateway", "--role", "sink")
    Path("devices.csv").write_text(f"eui64,name\n{SENSOR},=[red]\n")
    hopseal("factory", "devices.csv", "--board", "xiao_ble", "--out", "out")
    return board


@pytest.fixture
def watch(network, sink):
    """A monitor that writes readings.csv and states.jsonl, and `until`, which runs it."""
    news = []
    options = monitor.Options("port", 10, None, None, None, 3600)
    with (
        contextlib.closing(Recorder(Path("readings.csv"), None)) as recorder,
        contextlib.closing(Journal(Path("states.jsonl"))) as journal,
    ):
        watcher = monitor.Monitor(network, options, recorder, news.append, journal)

        def until(condition):
            assert any(watcher.tick() or condition() for _ in range(60)), news

        watcher.news, watcher.until = news, until
        until(lambda: sink.challenges)
        yield watcher
        watcher.close()

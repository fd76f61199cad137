# SPDX-License-Identifier: Apache-2.0
from collections.abc import Callable
from pathlib import Path

import pytest

from hopseal import cli
from hopseal.fleet.folder import Folder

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
    for name in ("HOPSEAL_NETWORK", "HOPSEAL_PASSPHRASE"):
        monkeypatch.delenv(name, raising=False)

    def run(*words, fails=False):
        status = cli.main(words)
        out, err = capsys.readouterr()
        assert bool(status) == fails, err
        return err if fails else out

    return run


@pytest.fixture
def network(hopseal, tmp_path):
    hopseal("init")
    return Folder(tmp_path / "hopseal-network")

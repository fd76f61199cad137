# SPDX-License-Identifier: Apache-2.0
from collections.abc import Callable
from pathlib import Path

import pytest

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

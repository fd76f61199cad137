# SPDX-License-Identifier: Apache-2.0
"""Finds the repository's files that the tools need. A wheel carries copies of them."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

INSTALLED = (_PACKAGE / "source").is_dir()
"""False in a checkout, where `make` builds the programs."""
SOURCE = _PACKAGE / "source" if INSTALLED else _PACKAGE.parents[1]
RENODE = _PACKAGE / "renode_files" if INSTALLED else SOURCE / "renode"

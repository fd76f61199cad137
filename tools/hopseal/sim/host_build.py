# SPDX-License-Identifier: Apache-2.0
"""Builds the host engine for an installed `hopseal`, once, in the user's cache folder."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from hopseal import shipped
from hopseal.errors import HopsealError

_NEEDS = {"cc": "a C compiler", "cmake": "cmake", "make": "make", "curl": "curl", "bzip2": "bzip2"}
_LOG_LINES = 8


def program(*, large: bool) -> Path:
    """Give the engine for these very sources. A build that was cut short is carried on."""
    home = user_cache_path("hopseal") / f"engine-{_digest()}"
    finished = home / ("hopseal-host-large" if large else "hopseal-host")
    if not finished.is_file():
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / "lock"):
            if not finished.is_file():
                _build(home, large=large).replace(finished)
    return finished


def _sources() -> list[Path]:
    found = shipped.SOURCE.rglob("*")
    return sorted(path for path in found if path.is_file() and path.suffix != ".pyc")


def _digest() -> str:
    digests = (hashlib.sha256(path.read_bytes()).digest() for path in _sources())
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]


def _build(home: Path, *, large: bool) -> Path:
    if missing := [what for name, what in _NEEDS.items() if not shutil.which(name)]:
        raise HopsealError(
            f"building the host engine needs {' and '.join(missing)}; on Debian or Ubuntu run "
            "`apt-get install build-essential cmake curl bzip2`"
        )
    print(f"Building the host engine in {home}, once. It takes about a minute.", file=sys.stderr)
    shutil.copytree(shipped.SOURCE, home, dirs_exist_ok=True)
    build = "out/large" if large else "out/host"
    # Warnings are errors for those who change the code, but a newer compiler must not stop a user.
    options = [f"-DHOPSEAL_PYTHON={sys.executable}", "-DCMAKE_C_FLAGS=-w"]
    options += ["-DEXTRA_CONF_FILE=large.conf"] if large else []
    jobs = str(os.cpu_count() or 1)
    _run(home, "sh", "scripts/setup-sources.sh", "host")
    _run(home, "cmake", "-S", "port/host", "-B", build, *options)
    _run(home, "cmake", "--build", build, "--target", "hopseal-host", "--parallel", jobs)
    return home / build / "hopseal-host"


def _run(home: Path, *command: str) -> None:
    path = home / "build.log"
    with path.open("wb") as log:
        status = subprocess.call(command, cwd=home, stdout=log, stderr=subprocess.STDOUT)
    if status != 0:
        end = "\n".join(path.read_text("utf-8", "replace").splitlines()[-_LOG_LINES:])
        raise HopsealError(f"the host engine could not be built; {path} ends with:\n{end}")

# SPDX-License-Identifier: Apache-2.0
"""Run clang-tidy on each of the project's C files, as the first build that has it compiles it."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("app", "include", "port", "samples", "subsys", "tests")
CROSS_COMPILER = "arm-none-eabi-gcc"
LIBC_SPECS = "--specs=picolibc.specs"


@cache
def cross_flags() -> list[str]:
    """Tell clang what GCC's name and specs file imply: the target and the C library's headers."""
    probe = [CROSS_COMPILER, LIBC_SPECS, "-E", "-v", "-x", "c", os.devnull]
    report = subprocess.run(probe, capture_output=True, text=True, check=True).stderr
    folders = re.findall(r"^ (/\S*picolibc\S*include)$", report, re.MULTILINE)
    return ["--target=arm-none-eabi", *(f"-isystem{folder}" for folder in folders)]


def compile_flags(command: str) -> list[str]:
    compiler, *flags = shlex.split(command)
    flags = [flag for flag in flags[: flags.index("-o")] if not flag.endswith("lto-objects")]
    if not compiler.endswith(CROSS_COMPILER):
        return flags
    # The -f options only steer GCC's code generation, and clang does not know them all.
    return [flag for flag in flags if not flag.startswith((LIBC_SPECS, "-f"))] + cross_flags()


def tidy(source: Path, flags: list[str]) -> bool:
    headers = f"--header-filter=^{re.escape(str(ROOT))}/({'|'.join(FOLDERS)})/"
    command = ["clang-tidy", "--quiet", headers, str(source), "--", *flags]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", type=Path, nargs="+", help="folders that CMake configured")
    sources = {path for folder in FOLDERS for path in (ROOT / folder).rglob("*.c")}
    jobs: dict[Path, list[str]] = {}
    for build in parser.parse_args().builds:
        for entry in json.loads((build / "compile_commands.json").read_text()):
            if (source := Path(entry["file"]).resolve()) in sources:
                jobs.setdefault(source, compile_flags(entry["command"]))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failed = list(pool.map(tidy, jobs, jobs.values())).count(False)
    print(f"clang-tidy: {len(jobs)} files checked, {failed} with findings")
    if left_out := sorted(str(path.relative_to(ROOT)) for path in sources - jobs.keys()):
        print("clang-tidy: skipped, as these builds do not compile them:", *left_out)
    sys.exit(1 if failed or not jobs else 0)


if __name__ == "__main__":
    main()

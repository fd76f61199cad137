# SPDX-License-Identifier: Apache-2.0
"""Resolve a Kconfig tree and its fragments into autoconf.h and config.cmake, outside Zephyr."""

import argparse
import sys
from pathlib import Path

import kconfiglib


def ignored_assignments(tree: kconfiglib.Kconfig) -> list[str]:
    """Name each value that a fragment asked for and did not get."""
    problems = []
    for symbol in tree.unique_defined_syms:
        wanted = symbol.user_value
        if wanted is None:
            continue
        if symbol.orig_type in (kconfiglib.BOOL, kconfiglib.TRISTATE):
            wanted = kconfiglib.TRI_TO_STR[wanted]
        if wanted != symbol.str_value:
            problems.append(
                f"CONFIG_{symbol.name} was set to '{wanted}' but is '{symbol.str_value}': "
                "check its range and what it depends on"
            )
    return problems


def cmake_lines(tree: kconfiglib.Kconfig, kconfig_files: list[Path]) -> list[str]:
    """Give each set symbol as a variable, and have CMake run again when the tree changes."""
    lines = [
        f"set(CONFIG_{symbol.name} [==[{symbol.str_value}]==])"
        for symbol in tree.unique_defined_syms
        if symbol.config_string and not symbol.config_string.startswith("#")
    ]
    return lines + [
        f"set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS [==[{path}]==])"
        for path in kconfig_files
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kconfig", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("fragments", type=Path, nargs="*", help="later ones override earlier")
    args = parser.parse_args()

    try:
        tree = kconfiglib.Kconfig(str(args.kconfig), warn_to_stderr=False)
        tree.warn_assign_undef = True
        tree.warn_assign_override = tree.warn_assign_redun = False
        for fragment in args.fragments:
            tree.load_config(str(fragment), replace=False)
    except (OSError, kconfiglib.KconfigError) as error:
        sys.exit(str(error))
    if problems := ignored_assignments(tree) + tree.warnings:
        sys.exit("\n".join(problems))

    args.out.mkdir(parents=True, exist_ok=True)
    tree.write_autoconf(str(args.out / "autoconf.h"))
    tree.write_config(str(args.out / ".config"), save_old=False)
    files = [Path(name).resolve() for name in tree.kconfig_filenames]
    (args.out / "config.cmake").write_text("\n".join(cmake_lines(tree, files)) + "\n")


if __name__ == "__main__":
    main()

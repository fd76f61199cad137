# SPDX-License-Identifier: Apache-2.0
"""Writes the C table of settings and the manual's page, from tools/hopseal/settings.py.

With --check it changes nothing, and fails if either file is out of date.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from hopseal.settings import Setting, Unit, Values
from hopseal.units import MILLISECOND, format_time

ROOT = Path(__file__).resolve().parents[1]
NOTE = "`make format` writes this from tools/hopseal/settings.py."


def amount(value: int, unit: Unit) -> str:
    if unit is Unit.MS:
        return format_time(value * MILLISECOND)
    if unit is Unit.UF and value % 1_000_000 == 0:
        return f"{value // 1_000_000}F"
    return f"{value}{unit.value}"


def described(values: Values) -> str:
    if values.words:
        return ", ".join(word.name.lower() for word in values.words)
    span = f"{amount(values.least, values.unit)} to {amount(values.most, values.unit)}"
    return f"{span}, or 0 for {values.zero}" if values.zero else span


def header() -> Iterator[str]:
    yield "/* SPDX-License-Identifier: Apache-2.0 */\n"
    yield f"/**\n * @file\n * @brief Each setting's number and range.\n *\n * {NOTE}\n */\n"
    yield "#ifndef HOPSEAL_SETTINGS_TABLE_H_\n#define HOPSEAL_SETTINGS_TABLE_H_\n"
    yield "/* clang-format off */\n"
    yield "/** The numbers are stored in flash and never change. Intervals are in milliseconds. */"
    yield "enum hopseal_setting {"
    for setting in Setting:
        yield f"\t/** {setting.about}. */"
        yield f"\tHOPSEAL_SETTING_{setting.name} = {setting.value},"
    yield "\tHOPSEAL_SETTING_COUNT,\n};\n"
    for words in filter(None, (setting.values.words for setting in Setting)):
        kind = words.__name__.lower()
        prefix = "TXPOWER" if kind == "policy" else kind.upper()
        yield f"enum hopseal_{'plain_readings' if kind == 'plain' else f'txpower_{kind}'} {{"
        yield from (f"\tHOPSEAL_{prefix}_{word.name} = {word.value}," for word in words)
        yield "};\n"
    yield "/** Number, name, unit, least, most, whether 0 is allowed too, and words for values. */"
    rows = ["#define HOPSEAL_SETTINGS(X)"]
    for setting in Setting:
        v = setting.values
        words = "".join(f'"{word.name.lower()}", ' for word in v.words or ())
        span = f"{v.unit.name}, {v.least}, {v.most}, {str(bool(v.zero)).lower()}"
        rows += [f'\tX({setting.name}, "{setting.name.lower()}",', f"\t  {span}, {words}NULL)"]
    yield " \\\n".join(rows)
    yield "\n/* clang-format on */\n\n#endif /* HOPSEAL_SETTINGS_TABLE_H_ */"


def page() -> Iterator[str]:
    yield f"""\
# Settings

<!-- {NOTE} -->

A setting takes its default from [Kconfig](kconfig.md). [Provisioning](provisioning.md) or a
scenario's `config` overrides that, and [`hopseal settings set`](shell.md#settings) overrides both.

| Setting | Number | Values | Meaning |
|---|---|---|---|"""
    for setting in Setting:
        cells = (f"`{setting.name.lower()}`", setting.value, described(setting.values))
        yield "| " + " | ".join(map(str, (*cells, setting.about))) + " |"
    yield """
## With another image

Flash keeps settings through a change of firmware, and the new image may not know all of them.

| A stored setting that | What the node does |
|---|---|
| the image does not know | Ignores it, and keeps it in flash for an image that does |
| is beyond the image's range | Uses the provisioned value or the default, and keeps it in flash |
| is a `security_level` beyond the image's range | Halts, since a guess could weaken the network |

A node prints a `setting_ignored` line for each setting that is beyond its range, and counts it
under that name, so the sink learns of it. Enrolment refuses such a setting."""


def main() -> None:
    files = {"include/hopseal/settings_table.h": header(), "docs/settings.md": page()}
    for name, lines in files.items():
        path, text = ROOT / name, "\n".join(lines) + "\n"
        if "--check" not in sys.argv:
            path.write_text(text, "utf-8")
        elif path.read_text("utf-8") != text:
            sys.exit(f"{name} is out of date: run `make format`")


if __name__ == "__main__":
    main()

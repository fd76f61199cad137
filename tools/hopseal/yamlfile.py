# SPDX-License-Identifier: Apache-2.0
"""Reads a user's YAML file as text, lists and maps, and remembers the line of each value.

No scalar is given a type here, so `no`, `007` and `1:30` stay as they were typed. Keys are put in
lower case.
"""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from hopseal import textfile
from hopseal.errors import HopsealError

MAX_BYTES = 1 << 20
MAX_VALUES = 200_000
"""Counted with every alias expanded."""
MAX_DEPTH = 16

Value = str | list["Value"] | dict[str, "Value"]
Location = tuple[str | int, ...]

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MERGE_KEY = "<<"
_SLIPS = (
    (r" *\t", "indent with spaces, not tabs"),
    (r"( *|[^#]*[:-])\xa0", "there is a non-breaking space; type an ordinary one"),
    (r" *```", "remove the Markdown fence (```)"),
)


@dataclass
class Document:
    """A file's contents, and where each part of them stands."""

    path: Path
    root: Value = ""
    lines: dict[Location, int] = field(default_factory=dict)

    def error(self, location: Location, cause: str) -> HopsealError:
        """Blame the line of a value, or of the nearest thing around it."""
        while location and location not in self.lines:
            location = location[:-1]
        return _error(self.path, self.lines.get(location, 1), cause)


def load(path: Path, keys: Sequence[str] = ()) -> Document:
    """Read a file, or raise HopsealError. Given its top-level `keys`, it may have a title."""
    text = textfile.read(path, MAX_BYTES)
    if keys:
        text = _without_title(text, keys)
    document = Document(path)
    try:
        _check_depth(path, text)
        root = yaml.compose(text, _LOADER)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(path, text, error) from None
    if root is None:
        raise HopsealError(f"{path}: the file is empty")
    document.lines[()] = _line(root)
    document.root = _Builder(document).build(root, (), 0)
    return document


def _without_title(text: str, keys: Sequence[str]) -> str:
    """Blank a first line of plain words, unless it may be a key that has lost its colon."""
    title = re.match(r"\n*((\w+)[^:\n]*)\n(?=\s*\S)", text)
    if not title or difflib.get_close_matches(title[2].lower(), keys, cutoff=0.75):
        return text
    return text[: title.start(1)] + text[title.end(1) :]


def _error(path: Path, line: int, cause: str) -> HopsealError:
    return HopsealError(f"{path}:{line}: {cause}")


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def _check_depth(path: Path, text: str) -> None:
    """Composing is recursive, so look at the flat stream of events first."""
    depth = 0
    for event in yaml.parse(text, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise _error(path, line, f"values are nested more than {MAX_DEPTH} deep")


def _syntax_error(path: Path, text: str, error: yaml.MarkedYAMLError) -> HopsealError:
    index = error.problem_mark.line if error.problem_mark else 0
    cause = f"not valid YAML: {error.problem}"
    if error.context and error.context_mark:
        cause += f" ({error.context} on line {error.context_mark.line + 1})"
    # The parser often notices a slip only on the line after it.
    for number, line in list(enumerate(text.split("\n"), 1))[max(0, index - 1) : index + 1]:
        for pattern, advice in _SLIPS:
            if re.match(pattern, line):
                return _error(path, number, f"not valid YAML: {advice}")
    return _error(path, index + 1, cause)


class _Builder:
    """Turns composed nodes into plain values, expanding aliases within the limits."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._count = 0

    def _refuse(self, node: yaml.Node, cause: str) -> HopsealError:
        return _error(self._document.path, _line(node), cause)

    def _spend(self, node: yaml.Node, depth: int) -> None:
        self._count += 1
        if self._count > MAX_VALUES:
            raise self._refuse(node, f"more than {MAX_VALUES:,} values, with aliases expanded")
        if depth > MAX_DEPTH:
            raise self._refuse(node, f"aliases nest values more than {MAX_DEPTH} deep")

    def build(self, node: yaml.Node, location: Location, depth: int) -> Value:
        self._spend(node, depth)
        if isinstance(node, yaml.ScalarNode):
            return str(node.value)
        if isinstance(node, yaml.SequenceNode):
            items = []
            for index, item in enumerate(node.value):
                self._document.lines[(*location, index)] = _line(item)
                items.append(self.build(item, (*location, index), depth + 1))
            return items
        values = {}
        for key, (line, value) in self._entries(node, depth).items():
            self._document.lines[(*location, key)] = line
            values[key] = self.build(value, (*location, key), depth + 1)
        return values

    def _entries(self, node: yaml.Node, depth: int) -> dict[str, tuple[int, yaml.Node]]:
        """Give a map's own entries, over those that it merges in."""
        if not isinstance(node, yaml.MappingNode):
            raise self._refuse(node, f"only keys and values can be merged with {_MERGE_KEY}")
        entries: dict[str, tuple[int, yaml.Node]] = {}
        for key_node, value in node.value:
            self._spend(key_node, depth)
            if not isinstance(key_node, yaml.ScalarNode):
                raise self._refuse(key_node, "a key must be a word, not a list or a map")
            key = key_node.value[:80].strip().lower()
            if key in entries:
                first = entries[key][0]
                raise self._refuse(key_node, f"the key {key!r} is already given on line {first}")
            entries[key] = (_line(key_node), value)
        if _MERGE_KEY in entries:
            merged = entries.pop(_MERGE_KEY)[1]
            for other in merged.value if isinstance(merged, yaml.SequenceNode) else [merged]:
                self._spend(other, depth)
                entries = self._entries(other, depth + 1) | entries
        return entries

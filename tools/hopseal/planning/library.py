# SPDX-License-Identifier: Apache-2.0
"""Finds and reads data files: by path, in the user's folders, or among those that are shipped."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import ValidationError

from hopseal import fields, yamlfile
from hopseal.errors import HopsealError
from hopseal.planning.parts import Battery, Board, Part, Radio

SHIPPED = Path(__file__).parent / "data"
KINDS: tuple[type[Part], ...] = (Board, Radio, Battery)

_SUFFIXES = (".yaml", ".yml")

P = TypeVar("P", bound=Part)
Q = TypeVar("Q", bound=Part)


def is_path(text: str) -> bool:
    return text.lower().endswith(_SUFFIXES) or "/" in text or "\\" in text


@dataclass(frozen=True)
class Entry(Generic[P]):
    name: str
    part: P
    document: yamlfile.Document


class Library:
    def __init__(self, folders: Sequence[Path] = ()) -> None:
        """A name in an earlier folder hides the same name in a later one, or a shipped one."""
        for folder in folders:
            if not any((folder / kind.FOLDER).is_dir() for kind in KINDS):
                raise HopsealError(f"{folder} has no folder named boards, radios or batteries")
        self._folders = [*folders, SHIPPED]

    def paths(self, kind: type[Part]) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for folder in self._folders:
            for path in sorted((folder / kind.FOLDER).glob("[!.]*")):
                if path.suffix.lower() in _SUFFIXES:
                    found.setdefault(path.stem.lower(), path)
        return found

    def _find(self, kind: type[Part], name: str, beside: Path) -> Path:
        if is_path(name):
            return beside / name
        paths, word = self.paths(kind), name[:80].strip().lower()
        if word not in paths:
            hint = fields.suggest(word, paths)
            raise ValueError(f"no {kind.__name__.lower()} is named {word!r}{hint}")
        return paths[word]

    def load(self, kind: type[P], name: str) -> Entry[P]:
        """Read the file with this name or path. Raises HopsealError."""
        try:
            return _read(kind, self._find(kind, name, Path()))
        except ValueError as error:
            raise HopsealError(str(error)) from None

    def load_named_by(self, kind: type[P], owner: Entry[Q], key: str) -> Entry[P] | None:
        """Read the file that a key of `owner` names, if any. A path starts beside `owner`."""
        if (name := getattr(owner.part, key)) is None:
            return None
        try:
            path = self._find(kind, name, owner.document.path.parent)
        except ValueError as error:
            raise owner.document.error((key,), str(error)) from None
        return _read(kind, path)


def _read(kind: type[P], path: Path) -> Entry[P]:
    document = yamlfile.load(path)
    name = "".join(c if c.isprintable() else "?" for c in path.stem)
    try:
        return Entry(name, kind.model_validate(document.root), document)
    except ValidationError as error:
        raise document.error(*fields.explain(error)) from None

# SPDX-License-Identifier: Apache-2.0
"""Topics in the manner of Zigbee2MQTT. A name is always one level, whatever it holds."""

import unicodedata
from dataclasses import dataclass
from urllib.parse import quote, unquote

ONLINE, OFFLINE = "online", "offline"

_MAX_ROOT = 128


def _is_plain(character: str) -> bool:
    """A broker hangs up on a control character or a noncharacter."""
    code = ord(character)
    noncharacter = 0xFDD0 <= code <= 0xFDEF or code & 0xFFFE == 0xFFFE
    return not (
        character in "/+#%" or noncharacter or unicodedata.category(character) in ("Cc", "Cs")
    )


def level(name: str) -> str:
    return "".join(c if _is_plain(c) else quote(c, safe="", errors="replace") for c in name)


def name_in(level: str) -> str:
    return unquote(level)


def parse_root(text: str) -> str:
    """Check the first levels of a topic, as a user gives them. Raises ValueError."""
    root = text.strip("/")
    levels = root.split("/")
    if len(root) > _MAX_ROOT or root.startswith("$") or not all(levels):
        raise ValueError(
            f"a topic has 1 to {_MAX_ROOT} characters, no empty level and no '$' first"
        )
    if any(level(each) != each for each in levels):
        raise ValueError("a topic cannot have '+', '#', '%' or a control character")
    return root


@dataclass(frozen=True)
class Topics:
    base: str

    @property
    def bridge(self) -> str:
        """No node's topic ends like this, not even that of one named `bridge`."""
        return f"{self.base}/bridge/state"

    @property
    def filters(self) -> list[str]:
        return [f"{self.base}/+/{end}" for end in ("set", "set/+", "get")]

    def state(self, name: str) -> str:
        return f"{self.base}/{level(name)}"

    def availability(self, name: str) -> str:
        return f"{self.state(name)}/availability"

    def result(self, name: str) -> str:
        return f"{self.state(name)}/result"

    def setter(self, name: str, key: str) -> str:
        return f"{self.state(name)}/set/{level(key)}"

    def split(self, topic: str) -> list[str]:
        """Give the names in the levels after the base, or none for a topic outside it."""
        if not topic.startswith(f"{self.base}/"):
            return []
        return [name_in(each) for each in topic[len(self.base) + 1 :].split("/")]

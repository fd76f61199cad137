# SPDX-License-Identifier: Apache-2.0
"""`get` and `set` as users give them, on the control socket or on MQTT. Both are untrusted."""

import math
from collections.abc import Callable

from hopseal.gateway.core import Gateway
from hopseal.gateway.model import Outcome

REPORTS = ("status", "neighbors", "routes", "counters", "energy", "settings")
ACTIONS = ("reboot", "rekey")

_MAX_KEYS = 32
_MAX_TEXT = 64

Done = Callable[[Outcome], None]


def _is_word(text: object) -> bool:
    return isinstance(text, str) and 0 < len(text) <= _MAX_TEXT and text.isprintable()


def _is_wish(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return abs(value) < 1 << 63 if isinstance(value, int) else _is_word(value)


def _is_declared(gateway: Gateway, node: str, key: str) -> bool:
    return any(value.name == key for value in gateway.values.description(node))


def get(
    gateway: Gateway, node: str, key: object, done: Done, expires_s: float | None = None
) -> None:
    """`key` is None for all values. A value of the node's own hides a report of the same name."""
    if key is None:
        gateway.commands.get(node, None, done, expires_s)
    elif not (isinstance(key, str) and _is_word(key)):
        done(Outcome("invalid"))
    elif key in REPORTS and not _is_declared(gateway, node, key):
        gateway.commands.manage(node, key, done, expires_s)
    else:
        gateway.commands.get(node, key, done, expires_s)


def put(
    gateway: Gateway, node: str, wishes: object, done: Done, expires_s: float | None = None
) -> None:
    """`wishes` maps keys to values. An action stands alone, and is set to true."""
    if not (
        isinstance(wishes, dict)
        and 0 < len(wishes) <= _MAX_KEYS
        and all(_is_word(key) and _is_wish(value) for key, value in wishes.items())
    ):
        done(Outcome("invalid"))
        return
    actions = [key for key in wishes if key in ACTIONS and not _is_declared(gateway, node, key)]
    if not actions:
        gateway.commands.set(node, wishes, done, expires_s)
    elif len(wishes) == 1 and str(wishes[actions[0]]).lower() in ("true", "on", "1"):
        gateway.commands.manage(node, actions[0], done, expires_s)
    else:
        done(Outcome("invalid"))

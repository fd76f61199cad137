# SPDX-License-Identifier: Apache-2.0
"""A program's rollout on the control socket. It lasts as long as the connection.

The program sends the image in lines of `{"request":"image","data":BASE64}`, and then
`{"request":"update","number":N,"nodes":[EUI64],"first":N,"tolerate":N,"patience_s":S}`. It gets
a `rollout` line whenever something changes, or an `outcome` line with the reason for a refusal.
"""

import time
from collections.abc import Callable
from typing import Annotated

from pydantic import Base64Bytes, BaseModel, Field, ValidationError

from hopseal.events import Event
from hopseal.firmware import image
from hopseal.gateway.update.rollout import Rollout, Wish
from hopseal.gateway.update.service import Updates

_EVERY_S = 1.0


class _Piece(BaseModel):
    data: Base64Bytes


class _Update(BaseModel):
    number: int = Field(ge=1, lt=1 << 32)
    nodes: tuple[Annotated[str, Field(pattern="^[0-9a-f]{16}$")], ...]
    first: int = Field(ge=0)
    tolerate: int = Field(ge=0)
    patience_s: float = Field(gt=0, allow_inf_nan=False)


def report(rollout: Rollout) -> Event:
    return {
        "event": "rollout",
        "result": rollout.result,
        "pages": len(rollout.pages.pages),
        "nodes": {
            node.eui64: [node.shown, node.pages, node.running and str(node.running.version)]
            for node in rollout.targets
        },
    }


class UpdateClient:
    def __init__(self, updates: Updates, write: Callable[[Event], None]) -> None:
        self._updates, self._write = updates, write
        self._data = bytearray()
        self._rollout: Rollout | None = None
        self._told: Event = {}
        self._tell_at = 0.0

    def take(self, request: Event) -> bool:
        """Give False if the request is malformed."""
        try:
            if request["request"] == "image":
                self._data += _Piece.model_validate(request).data
                return len(self._data) <= image.MAX_SIZE
            asked = _Update.model_validate(request)
            wish = Wish(image.parse(bytes(self._data)), **asked.model_dump())
        except ValidationError:
            return False
        except image.ImageError as error:
            self._write({"event": "outcome", "reason": error.reason})
            return True
        if self._updates.rollout and not self._updates.rollout.result:
            self._write({"event": "outcome", "reason": "busy"})
        else:
            self._rollout = self._updates.begin(wish, time.monotonic())
        return True

    def tell(self) -> None:
        if self._rollout and time.monotonic() >= self._tell_at:
            self._tell_at = time.monotonic() + _EVERY_S
            if (news := report(self._rollout)) != self._told:
                self._told = news
                self._write(news)

    def close(self) -> None:
        if self._rollout:
            self._rollout.end("stopped")

# SPDX-License-Identifier: Apache-2.0
"""Where the broker is, and how to be let in. No error repeats a URL, which may hold a secret."""

import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from hopseal.errors import HopsealError
from hopseal.gateway.mqtt import topics

PASSWORD_VARIABLE = "HOPSEAL_MQTT_PASSWORD"
BASE = "hopseal"

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_MAX_PASSWORD = 4096
_FORM = "--mqtt takes a URL such as mqtt://localhost or mqtts://USER@HOST:PORT/BASE"


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    base: str
    user: str | None
    password: bytes | None = field(repr=False)
    tls: ssl.SSLContext | None

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def _password(path: Path | None) -> bytes | None:
    if path is None:
        password = os.fsencode(os.environ.get(PASSWORD_VARIABLE, ""))
    else:
        with path.open("rb") as file:
            password = file.readline(2 * _MAX_PASSWORD).rstrip(b"\r\n")
        password = password.removeprefix(b"\xef\xbb\xbf")
        if not password:
            raise HopsealError(f"the first line of {path} must be the broker's password")
    if len(password) > _MAX_PASSWORD:
        raise HopsealError(f"the broker's password has at most {_MAX_PASSWORD} bytes")
    return password or None


def _context(authorities: Path | None, certificate: Path | None) -> ssl.SSLContext:
    path = authorities
    try:
        context = ssl.create_default_context(cafile=authorities)
        if path := certificate:
            context.load_cert_chain(path, password="")
    except OSError as error:
        cause = "it is not the PEM file that is needed" if isinstance(error, ssl.SSLError) else ""
        raise HopsealError(f"cannot use {path}: {cause or error.strerror}") from None
    return context


def parse(
    url: str,
    password_file: Path | None = None,
    authorities: Path | None = None,
    certificate: Path | None = None,
) -> Broker:
    """The files are read now, since the gateway may later be unable to."""
    try:
        parts = urlsplit(url.strip())
        port = _PORTS[parts.scheme] if parts.port is None else parts.port
        # This also loads the codec, which a gateway that has become `nobody` may not find.
        host = (parts.hostname or "").encode("idna").decode()
    except (ValueError, KeyError):
        raise HopsealError(_FORM) from None
    if parts.password is not None:
        raise HopsealError(
            "every user of this computer can see a command line, so give the broker's password in "
            f"--mqtt-password-file or {PASSWORD_VARIABLE}"
        )
    if parts.scheme not in _PORTS or not (host and port) or "?" in url or "#" in url:
        raise HopsealError(_FORM)
    try:
        base = topics.parse_root(unquote(parts.path).strip("/") or BASE)
    except ValueError as error:
        raise HopsealError(f"--mqtt: {error}") from None
    secure, user = parts.scheme == "mqtts", unquote(parts.username or "") or None
    if (authorities or certificate) and not secure:
        raise HopsealError("--mqtt-ca and --mqtt-cert need a URL that begins with mqtts://")
    password = _password(password_file)
    if password and not user:
        raise HopsealError("a password needs a user's name, as in mqtts://USER@HOST")
    return Broker(
        host, port, base, user, password, _context(authorities, certificate) if secure else None
    )

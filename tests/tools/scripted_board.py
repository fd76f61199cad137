# SPDX-License-Identifier: Apache-2.0
"""A scripted node on a pty, and the readings that the monitor takes from it."""

import csv
import json
import os
import select
import threading
import tty
from pathlib import Path

import cbor2
from cryptography.hazmat.primitives.asymmetric import ec

from hopseal.authority import compressed_point

SENSOR = "f4ce360000000a01"


class Board:
    """Answers as the Zephyr shell does, with an echo and a prompt. Its port is ./port."""

    def __init__(self):
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.status = self.grant = self.deaf_to = None
        self.upload, self.challenges, self.asked = b"", [], []
        self.has_shell, self.asleep = True, False
        self.released, self.refusal = False, None
        """Released firmware cannot show its list, or take one with a grant."""
        self.held, self.neighbors, self.settings = b"", {}, {}
        self.granted = None
        self.plug_in()

    def plug_in(self):
        self.master, self.slave = os.openpty()
        tty.setraw(self.slave)
        Path("port").symlink_to(os.ttyname(self.slave))
        self.plugged = True
        self.thread = threading.Thread(target=self.serve)
        self.thread.start()

    def unplug(self):
        self.plugged = False
        self.thread.join()
        Path("port").unlink()
        os.close(self.master)
        os.close(self.slave)

    def say(self, event, **fields):
        os.write(self.master, f"uart:~$ {json.dumps({'event': event, **fields})}\r\n".encode())

    def serve(self):
        pending = b""
        while self.plugged:
            if select.select([self.master], [], [], 0.02)[0]:
                data = os.read(self.master, 4096)
                if self.asleep or not self.has_shell:
                    # The byte that wakes it is lost, and so are those right behind it.
                    self.asleep, data = False, data[8:] if self.has_shell else b""
                *lines, pending = (pending + data).split(b"\n")
                for line in lines:
                    os.write(self.master, line + b"\r\n")
                    first, *words = line.decode().split() or [""]
                    reason = self.obey(words) if first == "hopseal" else "unknown_command"
                    if words != self.deaf_to:
                        self.say("error", reason=reason) if reason else self.say("ok")
                    # Only then is it waited for. Unread, it would join a test's backlog.
                    if words == ["enrol", "commit"] and self.released and not reason:
                        self.say("boot")

    def hold(self, signed_list):
        self.held = signed_list
        self.status["revocation"] = cbor2.loads(cbor2.loads(signed_list)[2])[1]

    def obey(self, words):
        match words:
            case ["status"] if self.status:
                self.say("node", **self.status)
            case ["status"]:
                return "halted"
            case ["routes"]:
                self.say("route", to=SENSOR, via=SENSOR)
            case ["settings", "get", _]:
                return "unknown_setting"
            case ["settings", "set", name, value]:
                self.settings[name] = value
            case ["neighbors"]:
                for peer, serial in self.neighbors.items():
                    self.say("neighbor", peer=peer, serial=serial)
            case ["revocation", "show"] | ["enrol", "list"] if self.released:
                return "unknown_command"
            case ["revocation", "show"]:
                self.say("revocation_list", list=self.held.hex())
            case ["enrol", "list"]:
                self.granted, self.upload = self.upload, b""
            case ["enrol", "commit"] if self.refusal:
                return self.refusal
            case [kind, "begin"]:
                self.upload, self.granted = b"", None
                if kind == "enrol":
                    self.say("enrol", public_key=compressed_point(self.key.public_key()).hex())
            case [_, "add", digits]:
                self.upload += bytes.fromhex(digits)
            case ["enrol", "commit"]:
                self.grant = cbor2.loads(self.granted or self.upload)
                claims = cbor2.loads(cbor2.loads(self.grant[1])[2])
                self.status = {
                    "eui64": claims[2].lower(),
                    "serial": int.from_bytes(claims[7], "big"),
                }
                self.status |= {"pan_id": self.grant[4], "revocation": 0}
                if self.granted:
                    self.hold(self.upload)
            case ["revocation", "commit"]:
                self.hold(self.upload)
                self.say("revocation", version=self.status["revocation"])
            case ["challenge", "all", digits]:
                self.challenges.append(bytes.fromhex(digits))
            case ["challenge", node, digits]:
                self.asked.append((node, bytes.fromhex(digits)))
            case _:
                return "invalid"
        return None


def rows():
    return list(csv.DictReader(Path("readings.csv").read_text().splitlines()))


def reading(seq):
    return {"from": SENSOR, "boot": 7, "seq": seq, "celsius": 21.25}

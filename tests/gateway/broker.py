# SPDX-License-Identifier: Apache-2.0
"""Mosquitto on the loopback interface, and its own clients."""

import json
import shutil
import socket

from live_site import wait_until


class Mosquitto:
    """`settings` are lines for its listener, and `options` what its clients then need."""

    def __init__(self, site, settings="allow_anonymous true", options=()):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._site, self._options = site, ("-h", "127.0.0.1", "-p", self.port, *options)
        self._config = site.folder / "mosquitto.conf"
        self._config.write_text(f"user root\nlistener {self.port} 127.0.0.1\n{settings}\n")
        self.start()

    def start(self):
        """It starts with nothing retained."""
        program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        self._process = self._site.start("-c", self._config, program=[program])
        self._process.says(" running")
        self._listener = self._site.start(
            *self._options, "-t", "#", "-F", "%j", program=["mosquitto_sub"]
        )

    def stop(self):
        for process in (self._listener, self._process):
            process.terminate()
            process.wait()

    def publish(self, topic, payload, *options):
        words = ("mosquitto_pub", *self._options, "-q", 1, "-t", topic, "-m", payload, *options)
        assert self._site.run(*words).returncode == 0

    def messages(self):
        lines = self._listener.said().split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith("{")]

    def payloads(self, topic):
        return [each["payload"] or "" for each in self.messages() if each["topic"] == topic]

    def last(self, topic, holds=bool):
        """Wait until the newest payload on a topic is one that `holds`, and give it."""
        return wait_until(
            lambda: next((each for each in self.payloads(topic)[-1:] if holds(each)), None),
            lambda: (topic, self.payloads(topic)[-3:]),
        )

    def state(self, name, **wanted):
        """Wait for a node's sealed state to have these values."""
        wanted |= {"verified": True}
        text = self.last(
            f"hopseal/{name}", lambda text: text and json.loads(text).items() >= wanted.items()
        )
        return json.loads(text)

    def command(self, name, verb, payload):
        before = len(self.payloads(result := f"hopseal/{name}/result"))
        self.publish(f"hopseal/{name}/{verb}", payload)
        return json.loads(wait_until(lambda: self.payloads(result)[before:])[0])

# SPDX-License-Identifier: Apache-2.0
"""The real gateway between a live network and Mosquitto, and the commands that go through it."""

import csv
import io
import json

import pytest
from broker import Mosquitto
from live_site import HOPSEAL, LiveSite, wait_until
from virtual_site import CHAIN, row

from hopseal.fleet.folder import Folder
from hopseal.gateway import identity


@pytest.fixture
def site(tmp_path, host_program):
    with LiveSite(tmp_path) as made:
        yield made


def switchings(site, name):
    return (site.out / f"{name}.log").read_text().count('"led","on":true')


def test_values_reach_the_broker_and_a_message_lights_the_led(site):
    broker = Mosquitto(site)
    site.simulate(CHAIN)
    gateway = site.gateway("sink", options=("--mqtt", broker.url))
    state = broker.state("leaf", led=False, battery_voltage=3)
    assert 15 < state["temperature"] < 30
    assert broker.last("hopseal/leaf/availability") == broker.last("hopseal/bridge/state")
    assert broker.last("hopseal/bridge/state") == "online"

    assert broker.command("leaf", "set", '{"led": true}')["ok"]
    broker.state("leaf", led=True)
    wait_until(lambda: switchings(site, "leaf") == 1)
    switch = json.loads(
        broker.last(f"homeassistant/switch/hopseal_{site.eui64['leaf']}/led/config")
    )
    broker.publish(switch["command_topic"], switch["payload_off"])
    broker.state("leaf", led=False)
    assert broker.command("router", "get", "neighbors")["lines"]
    for name, payload, reason in [
        ("leaf", "on", "invalid"),
        ("leaf", '{"led": NaN}', "invalid"),
        ("leaf", "[" * 2000, "invalid"),
        ("leaf", "x" * 3000, "too_big"),
        ("leaf", '{"temperature": 5}', "read_only"),
        ("nobody", '{"led": true}', "unknown_node"),
    ]:
        assert broker.command(name, "set", payload)["reason"] == reason

    broker.stop()
    gateway.says("the broker")
    stored = len(site.readings("leaf"))
    wait_until(lambda: len(site.readings("leaf")) > stored + 2)
    broker.start()
    broker.state("leaf", led=False)
    broker.last(f"homeassistant/sensor/hopseal_{site.eui64['leaf']}/temperature/config")
    gateway.kill()
    broker.last("hopseal/bridge/state", "offline".__eq__)


def test_a_retained_command_is_never_run(site):
    broker = Mosquitto(site)
    broker.publish("hopseal/leaf/set", '{"led": true}', "--retain")
    site.simulate(CHAIN)
    site.gateway("sink", options=("--mqtt", broker.url))
    broker.state("leaf", led=False)
    broker.publish("hopseal/leaf/set/led", "true", "--retain")
    wait_until(lambda: len(broker.payloads("hopseal/leaf/result")) == 2)
    results = broker.payloads("hopseal/leaf/result")
    assert {json.loads(each)["reason"] for each in results} == {"retained"}
    assert broker.command("leaf", "get", "led")["values"] == {"led": False}
    assert switchings(site, "leaf") == 0


def test_a_name_stays_one_level_of_a_topic_and_text_in_an_export(site):
    name, level = "=shed/+/# 5% é", "=shed%2F%2B%2F%23 5%25 é"
    broker = Mosquitto(site)
    site.simulate(row(sink="sink", shed="router"))
    folder = Folder(site.network)
    with folder.changing() as inventory:
        inventory.find("shed")[0].name = name
        folder.save(inventory)
    site.gateway("sink", options=("--mqtt", broker.url))
    broker.state(level, led=False)
    assert broker.command(level, "set/led", "on")["ok"]
    exported = site.run(*HOPSEAL, "export", "--network", site.network, name, "led").stdout
    assert next(csv.DictReader(io.StringIO(exported)))["name"] == f"'{name}"


def test_tls_and_a_password_from_a_file(site, tmp_path):
    key, certificate, users = (tmp_path / name for name in ("key.pem", "cert.pem", "users"))
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=broker"
    names = ("-addext", "subjectAltName=IP:127.0.0.1")
    assert site.run(*make.split(), *names, "-keyout", key, "-out", certificate).returncode == 0
    assert site.run("mosquitto_passwd", "-b", "-c", users, "gw", "pass wörd").returncode == 0
    settings = f"certfile {certificate}\nkeyfile {key}\npassword_file {users}"
    broker = Mosquitto(site, settings, ("--cafile", certificate, "-u", "gw", "-P", "pass wörd"))
    site.simulate(row(sink="sink"))
    url, secret = f"mqtts://gw@127.0.0.1:{broker.port}", tmp_path / "secret"

    def gateway(password, *options):
        secret.write_text(password, "utf-8")
        words = ("--mqtt", url, "--mqtt-password-file", secret, *options)
        return site.gateway("sink", options=words)

    for password, options, complaint in [
        ("pass wörd", (), "certificate"),
        ("guess", ("--mqtt-ca", certificate), "ot authorized"),
    ]:
        refused = gateway(password, *options)
        refused.says(complaint)
        refused.terminate()
        refused.wait()
        assert password not in refused.said()
    assert broker.messages() == []
    gateway("\ufeffpass wörd\r\n", "--mqtt-ca", certificate)
    broker.state("sink", led=False)
    inline = site.run(*HOPSEAL, "gateway", "port", "--mqtt", "mqtt://gw:hunter2@127.0.0.1")
    assert "--mqtt-password-file" in inline.stderr
    assert "hunter2" not in inline.stderr


def test_get_set_export_and_monitor_with_a_credential_from_the_first_run(site):
    site.simulate(CHAIN)
    (site.network / identity.FILE).unlink()
    assert "no gateway" in site.hopseal("get", "leaf").stderr.lower()
    site.gateway("sink").says("'leaf' has its first session")
    assert (site.network / identity.FILE).stat().st_mode & 0o077 == 0

    assert site.hopseal("set", "leaf", "led=on", "reading_interval=2s").returncode == 0
    assert site.hopseal("get", "leaf", "led").stdout == "true\n"
    assert "battery_voltage" in json.loads(site.hopseal("get", "leaf", "--format=json").stdout)
    mistake = site.hopseal("set", "leaf", "lde=on")
    assert mistake.returncode == 1
    assert "'led'" in mistake.stderr
    out = site.folder / "readings.csv"
    monitor = site.start("monitor", site.port("sink"), "--network", site.network, "--out", out)
    wait_until(lambda: out.exists() and out.read_text().count("leaf") > 1)
    monitor.terminate()
    monitor.says("battery_voltage")

    def export(*words):
        return site.run(*HOPSEAL, "export", "--network", site.network, *words).stdout

    wait_until(lambda: export("leaf", "led").count("\n") == 3)
    lines = [json.loads(line) for line in export("leaf", "led", "--format=jsonl").splitlines()]
    assert [(line["value"], line["verified"]) for line in lines] == [(False, True), (True, True)]
    assert export("--until", "2001-01-01") == "time,eui64,name,key,value,unit,verified\n"

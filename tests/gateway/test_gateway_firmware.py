# SPDX-License-Identifier: Apache-2.0
"""Linux's own tools reach firmware in Renode, through `hopseal gateway --tun`."""

import os
import re
import shutil
import subprocess
from ipaddress import IPv6Network

import pytest
import serial
from broker import Mosquitto
from live_site import PATIENCE_S, LiveSite, wait_until
from virtual_site import CHAIN, row

from hopseal import wireshark
from hopseal.gateway.link import HOST_IID

TUN = ("--tun", "hop0")
LARGEST = ("-s", 1232, "-M", "do")


@pytest.fixture
def site(tmp_path):
    with LiveSite(tmp_path) as made:
        made.isolate()
        yield made


def type_and_see(site, name, line, answer):
    """Give what the node's console printed, up to the answer."""
    with serial.Serial(str(site.port(name)), timeout=PATIENCE_S) as port:
        port.write(f"{line}\r".encode())
        printed = port.read_until(answer.encode()).decode(errors="replace")
    assert answer in printed
    return printed


def test_ping_reaches_a_sleeping_leaf_two_hops_out(site, image):
    site.simulate(CHAIN, "--firmware", image)
    site.gateway("sink", options=TUN)
    for name in ("leaf", "router", "sink"):
        assert "1240 bytes from" in site.reach(name, *LARGEST)
    assert '"depth":2' in type_and_see(site, "leaf", "hopseal status", '"event":"ok"')


def test_wireshark_expands_the_prefix_as_the_nodes_do(site, host_program):
    simulation = site.simulate(CHAIN)
    site.gateway("sink", options=TUN)
    site.reach("leaf", *LARGEST)
    # The files are written once a second, and each node makes a reading that often.
    log = site.out / "leaf.log"
    made = log.read_text().count('"made"')
    wait_until(lambda: log.read_text().count('"made"') > made + 2)
    simulation.terminate()
    simulation.wait()
    options = f" -o 6lowpan.context0:{site.prefix} -n -Y icmpv6 -T fields"
    fields = " -e ipv6.dst -e icmpv6.type -e icmpv6.checksum.status"
    command = wireshark.tshark_command(site.out, True) + options + fields
    rows = subprocess.run(command, shell=True, capture_output=True, text=True).stdout
    assert f"{site.address('leaf')}\t128\t1\n" in rows
    assert f"{site.prefix[HOST_IID]}\t129\t1\n" in rows


def test_zephyr_comes_through_reboots_and_a_new_prefix_and_gives_its_shell_back(site, zephyr_image):
    site.simulate(CHAIN, "--firmware", zephyr_image)
    gateway = site.gateway("sink", options=TUN)
    site.reach("leaf")
    type_and_see(site, "leaf", f"net ping -c 1 {site.prefix[HOST_IID]}", "icmp_seq=1")
    type_and_see(site, "leaf", f"net ping -c 1 {site.address('router')}", "icmp_seq=1")
    # Zephyr waits 2 s for a reply, which so many fragments and a leaf's poll can exceed.
    type_and_see(site, "router", f"net ping -c 1 -s 1000 {site.address('sink')}", "icmp_seq=1")
    type_and_see(site, "leaf", "hopseal reboot", '"event":"boot"')
    site.reach("leaf")
    assert "revocation list 1" in site.hopseal("revoke", "leaf").stdout

    gateway.terminate()
    gateway.wait()
    type_and_see(site, "sink", "hopseal status", '"event":"node"')
    type_and_see(site, "sink", "hopseal reboot", '"event":"boot"')
    old, site.prefix = site.address("router"), IPv6Network("2001:db8:0:7::/64")
    gateway = site.gateway("sink", options=(*TUN, "--prefix", site.prefix))
    site.reach("router", *LARGEST)
    addresses = type_and_see(site, "router", "net iface", "IPv6 hop limit")
    assert site.address("router") in addresses
    assert old not in addresses


def test_ping_passes_a_released_zephyr_router(site, zephyr_image):
    if not os.environ.get("RELEASED_FIRMWARE"):
        pytest.skip("needs RELEASED_FIRMWARE=, the Zephyr image of the last release")
    sink, router, leaf = CHAIN
    released = router | {"firmware": os.path.realpath(os.environ["RELEASED_FIRMWARE"])}
    site.simulate([sink, released, leaf], "--firmware", zephyr_image)
    site.gateway("sink", options=TUN)
    assert "1240 bytes from" in site.reach("leaf", *LARGEST)
    wait_until(lambda: site.readings("router"))
    assert "address" not in type_and_see(site, "router", "hopseal status", '"event":"ok"')


def test_coap_and_udp_reach_the_sockets_sample_on_a_sleeping_leaf(site, sockets_image):
    site.simulate(CHAIN, "--firmware", sockets_image)
    site.gateway("sink", options=TUN)
    site.reach("leaf")
    uri = f"coap://[{site.address('leaf')}]"
    assert int(site.run("coap-client-notls", f"{uri}/uptime").stdout) > 0
    assert "4.04" in site.run("coap-client-notls", f"{uri}/nothing").stderr

    linux = site.prefix[HOST_IID]
    site.start("-A", linux, program=["coap-server-notls"])
    wait_until(lambda: site.run("coap-client-notls", "-B", 1, f"coap://[{linux}]/time").stdout)
    type_and_see(site, "leaf", f"sample get {linux} time", "CoAP 2.05")
    type_and_see(site, "router", f"sample echo {site.address('leaf')} 1232", "Echo of 1232")


def test_openssl_talks_dtls_to_the_dtls_sample_two_hops_out(site, dtls_image):
    config = (dtls_image.parent / ".config").read_text()
    key = re.search(r'CONFIG_SAMPLE_PSK="(\w+)"', config)[1]
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    site.simulate(row(sink="sink", relay="router", far="router"), "--firmware", dtls_image)
    site.gateway("sink", options=TUN)
    site.reach("far")
    client = "openssl s_client -dtls1_2 -quiet -cipher PSK:@SECLEVEL=0 -psk_identity sensor"
    script = f'echo reading | exec {client} -psk "$0" -connect "$1"'
    talk = site.start(key, f"[{site.address('far')}]:4433", program=["sh", "-c", script])
    talk.says("reading\n")


def test_the_stock_firmware_is_on_mqtt(site, image):
    broker = Mosquitto(site)
    site.simulate(CHAIN, "--firmware", image)
    site.gateway("sink", options=("--mqtt", broker.url))
    assert broker.command("leaf", "set/led", "on")["ok"]
    broker.last("hopseal/leaf", lambda text: "battery_voltage" in text)
    assert 2.9 < broker.state("leaf", led=True)["battery_voltage"] < 3.1
    assert broker.command("leaf", "set", '{"reboot": true}')["ok"]
    broker.state("leaf", led=False)


def test_the_greenhouse_sample_reports_humidity_and_opens_its_valve(
    site, zephyr_image, greenhouse_image
):
    broker, (sink, router, leaf) = Mosquitto(site), CHAIN
    leaf = leaf | {"firmware": str(greenhouse_image), "sensor": {"humidity": "71.5%"}}
    site.simulate([sink, router, leaf], "--firmware", zephyr_image)
    site.gateway("sink", options=("--mqtt", broker.url))
    broker.state("leaf", humidity=71.5, valve=False)
    assert broker.command("leaf", "set", '{"valve": true}')["ok"]
    broker.state("leaf", valve=True)


def test_a_sensor_in_the_devicetree_needs_no_c(site, humidity_image):
    nodes = [CHAIN[0], CHAIN[1] | {"sensor": {"humidity": "38%"}}]
    site.simulate(nodes, "--firmware", humidity_image)
    site.gateway("sink")
    wait_until(lambda: site.query("SELECT 1 FROM readings WHERE name = 'humidity'"))
    assert float(site.hopseal("get", "router", "humidity").stdout) == pytest.approx(38, abs=0.1)

"""Who can reach a node: its sockets, and another host in a network namespace."""

import os
import subprocess
import sys

import psutil
import pytest
from helpers import PATIENCE, slow, wait_until

from neurogen_ros.nodes.messages import topics
from neurogen_ros.nodes.starting.discovery import reach_of

OPENINGS = {"ROS_LOCALHOST_ONLY": "1", "ROS_STATIC_PEERS": "127.0.0.1"}
ADDRESSES = (
    "10.213.0.1",
    "10.213.0.2",
)  # of two network namespaces that are joined only to each other
LISTENER = """
import sys, time, rclpy
from sensor_msgs.msg import JointState

rclpy.init()
node, heard = rclpy.create_node("listener"), []
node.create_subscription(JointState, "/observation", heard.append, 10)
deadline = time.monotonic() + float(sys.argv[1])
while not heard and time.monotonic() < deadline:
    rclpy.spin_once(node, timeout_sec=0.1)
print(len(heard))
"""
# It ends once it is told to move.
DRIVER = """
import math, rclpy
from geometry_msgs.msg import TwistStamped
from sensor_msgs.msg import LaserScan

rclpy.init()
node, speeds = rclpy.create_node("driver"), []
scans = node.create_publisher(LaserScan, "scan", 1)
node.create_subscription(TwistStamped, "cmd_vel", lambda m: speeds.append(m.twist.linear.x), 10)
scan = LaserScan(angle_increment=math.tau / 360, range_max=3.5, ranges=[3.0] * 360)
while not any(speeds):
    scan.header.stamp = node.get_clock().now().to_msg()
    scans.publish(scan)
    rclpy.spin_once(node, timeout_sec=0.1)
"""


@pytest.mark.parametrize("environment", [{}, OPENINGS], ids=["plain", "opened"])
def test_by_default_a_node_listens_on_loopback_alone(environment, namespace, spawn, probe):
    observations = probe.listen(topics.OBSERVATION)
    arguments = "--ros-args", "-p", f"namespace:={namespace}"
    plant = spawn("khepera_sim", *arguments, env=os.environ | environment)
    probe.until(lambda: observations)
    sockets = psutil.Process(plant.process.pid).net_connections("inet")
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}


@pytest.fixture
def hosts():
    """Return, for each of two hosts, the words that start a command there."""
    names = [f"neurogen{os.getpid()}{side}" for side in "ab"]
    if subprocess.run(f"ip netns add {names[0]}", shell=True, capture_output=True).returncode:
        pytest.skip("needs iproute2, and the right to make network namespaces")
    commands = [f"netns add {names[1]}"]
    commands += [f"link add eth netns {names[0]} type veth peer eth netns {names[1]}"]
    for name, address in zip(names, ADDRESSES, strict=True):
        commands += [f"-n {name} address add {address}/24 dev eth"]
        commands += [f"-n {name} link set {link} up" for link in ("lo", "eth")]
    try:
        for command in commands:
            subprocess.run(["ip", *command.split()], check=True)
        # That can take a second, and Fast DDS passes over a link that is not up yet.
        links = [["ip", "-n", name, "link", "show", "eth"] for name in names]
        wait_until(lambda: all(b"state UP" in subprocess.check_output(link) for link in links))
        yield [["ip", "netns", "exec", name] for name in names]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name])


@pytest.mark.parametrize(("discovery", "host"), [("localhost", 0), slow("subnet", 1)])
def test_a_driver_with_ross_defaults_is_reached_without_shared_memory(
    discovery, host, hosts, spawn
):
    run = spawn("run", "roam", "plant:=ros", f"discovery:={discovery}", prefix=hosts[0])
    environment = os.environ | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
    command = [*hosts[host], sys.executable, "-c", DRIVER]
    subprocess.run(command, env=environment, check=True, timeout=PATIENCE)
    mapped = {region.path for node in run.children() for region in node.memory_maps()}
    assert not [path for path in mapped if path.startswith("/dev/shm/fast")]


def hears(host, seconds, **environment):
    command = [*host, sys.executable, "-c", LISTENER, str(seconds)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)
    return int(done.stdout) > 0


@pytest.mark.parametrize("discovery", ["localhost", "subnet"])
def test_another_host_that_names_us_as_a_peer_gets_in_only_if_invited(discovery, hosts, spawn):
    ours, theirs = hosts
    invitation = ("--ros-args", "-p", "discovery:=subnet") if discovery == "subnet" else ()
    spawn("khepera_sim", *invitation, prefix=ours)
    assert hears(ours, PATIENCE, ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET")  # ROS's default
    seconds = PATIENCE if invitation else 5
    assert hears(theirs, seconds, ROS_STATIC_PEERS=ADDRESSES[0]) == bool(invitation)


@pytest.mark.parametrize(
    ("discovery", "middleware", "localhost_only", "said"),
    [
        ("localhost", "rmw_fastrtps_cpp", "1", "open to this host alone"),
        ("subnet", "rmw_fastrtps_cpp", "0", "open to the subnet"),
        ("subnet", "rmw_fastrtps_cpp", "1", "under ROS_LOCALHOST_ONLY to any other that names it"),
        ("localhost", "rmw_cyclonedds_cpp", "0", "to any other that names it as a static peer"),
        ("localhost", "rmw_zenoh_cpp", "0", "whomever rmw_zenoh_cpp is set up to reach"),
    ],
)
def test_start_up_promises_only_what_holds(
    discovery, middleware, localhost_only, said, monkeypatch
):
    monkeypatch.setenv("ROS_LOCALHOST_ONLY", localhost_only)
    assert said in reach_of(discovery, middleware)

"""``plant:=ros`` against drivers that behave as the stock ones do, over real topics."""

import json
import math
import os
import signal
import time
from pathlib import Path

import pytest
from geometry_msgs.msg import Twist, TwistStamped
from helpers import gone, pairs, wait_until
from mcap.reader import make_reader
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import JointState, LaserScan, PointCloud2, Range

import neurogen_ros
from neurogen_ros.nodes.messages import topics
from neurogen_ros.report import write_report


class Driver:
    """A robot with no watchdog, whose odometry goes straight on at the commanded speed."""

    def __init__(self, probe, kind, period, odometry=True, qos=10):
        self.probe, self.node, self.commands, self.x = probe, probe.node, [], 0.0
        self.node.create_subscription(kind, "cmd_vel", self.commands.append, qos)
        self._odom = odometry and self.node.create_publisher(Odometry, "odom", 10)
        self._period, self.publishing = period, True
        self.node.create_timer(period, self._tick)

    @property
    def twist(self):
        last = self.commands[-1] if self.commands else Twist()
        return getattr(last, "twist", last)

    @property
    def moving(self):
        return self.twist != Twist()

    def stamp(self):
        return topics.stamp_of(time.time_ns() - 3600 * 10**9)  # its clock is an hour behind

    def assert_stops(self):
        self.probe.idle(0.2)
        self.probe.until(lambda: not self.moving, 3)
        self.probe.idle(0.4)
        assert not self.moving

    def serve(self, program):
        self.probe.until(lambda: program.process.poll() is not None)
        return program

    def _tick(self):
        self.x += self.twist.linear.x * self._period
        if self._odom:
            message = Odometry()
            message.header.stamp, message.pose.pose.position.x = self.stamp(), self.x
            self._odom.publish(message)
        if self.publishing:
            self.sense()


class TurtleBot(Driver):
    """An LDS-01 that sees a wall 3 m behind it, and gives zero for all else."""

    def __init__(self, probe, **options):
        super().__init__(probe, TwistStamped, 0.1, **options)
        self.ranges = [3.0 if 170 <= beam < 190 else 0.0 for beam in range(360)]
        self._scans = self.node.create_publisher(LaserScan, "scan", qos_profile_sensor_data)

    def sense(self):
        scan = LaserScan(angle_increment=math.tau / 360, range_min=0.12, range_max=3.5)
        scan.header.stamp, scan.ranges = self.stamp(), self.ranges
        self._scans.publish(scan)


class EPuck(Driver):
    """As the real one's driver: plain Twist, every 64 ms, and distances past its claimed limits."""

    def __init__(self, probe, **options):
        super().__init__(probe, Twist, 0.064, **options)
        self.gaps = [0.082] * 8
        self._sensors = [self.node.create_publisher(Range, f"ps{n}", 1) for n in range(8)]

    def sense(self):
        for publisher, gap in zip(self._sensors, self.gaps, strict=True):
            message = Range(min_range=0.009, max_range=0.025, range=gap)
            message.header.stamp = self.stamp()
            publisher.publish(message)


def on_ros(namespace, **keys):
    return pairs({"plant": "ros", "namespace": namespace, **keys})


def test_roam_drives_a_stock_turtlebot_and_is_recorded(probe, namespace, spawn):
    robot = TurtleBot(probe)
    run = spawn("run", "roam", *on_ros(namespace, duration=3, record=True, out="run"))
    result = robot.serve(run).result()
    robot.assert_stops()
    assert result.items() >= {"steps": 15, "plant": "ros", "position": "odometry"}.items()
    assert result["speed"] * 3 == pytest.approx(robot.x, abs=0.1)
    assert robot.x > 0.4
    assert max(command.twist.linear.x for command in robot.commands) <= 0.2201
    # Stamped by the driver's clock, or one that drops old commands would drop these.
    assert abs(robot.commands[-1].header.stamp.sec - robot.stamp().sec) < 60
    with Path("run/bag/bag_0.mcap").open("rb") as file:
        recorded = {channel.topic for _, channel, _ in make_reader(file).iter_messages()}
    wanted = "scan", "odom", "pose", "observation", "plant/cmd_vel", "activations", "episode"
    assert recorded >= {f"{namespace}/{name}" for name in wanted}
    assert "from odometry" in write_report(Path("run/bag")).read_text()


@pytest.mark.slow
def test_an_epuck_with_no_odometry_is_scored_and_its_sensors_keep_their_places(
    probe, namespace, spawn
):
    robot, observations = EPuck(probe, odometry=False), probe.listen(topics.OBSERVATION)
    robot.gaps[5] = 0.03  # on the left; the driver's table gives 235 counts there
    scoring = spawn("score", "maze", *on_ros(namespace, robot="epuck", trials=1, steps=20))
    result = robot.serve(scoring).result()
    robot.assert_stops()
    assert (result["steps"], result["position"]) == (20, "commands")
    assert list(observations[-1].position[:8]) == pytest.approx([235] + [120] * 7, rel=0.03)
    stamps = [topics.nanoseconds_of(message.header.stamp) / 1e9 for message in observations]
    assert (stamps[-1] - stamps[0]) / (len(stamps) - 1) == pytest.approx(0.1, abs=0.04)


@pytest.mark.slow
def test_it_evolves_on_a_driver(probe, namespace, spawn):
    robot = TurtleBot(probe)
    keys = {"population": 4, "generations": 1, "steps": 2, "out": "run", "report": False}
    keys |= {"validation.steps": 2, "held_out.trials": 1, "held_out.steps": 2}
    robot.serve(spawn("evolve", "roam", *on_ros(namespace, **keys))).finish()
    robot.assert_stops()
    summary = json.loads(Path("run/summary.json").read_text())
    assert summary.items() >= {"plant": "ros", "position": "odometry", "evaluations": 4}.items()


def test_the_robot_stops_while_its_scans_are_missing_blind_or_old(probe, namespace, spawn):
    robot = TurtleBot(probe)
    run = spawn("run", "roam", *on_ros(namespace, cmd_vel_timeout=5))
    frozen, good = robot.stamp(), {"publishing": True, "ranges": robot.ranges, "stamp": robot.stamp}
    for fault in (
        {"publishing": False},
        {"ranges": []},
        {"stamp": lambda: frozen},
        {"ranges": [math.nan] * 360},
    ):
        vars(robot).update(good)
        probe.until(lambda: robot.moving)
        vars(robot).update(fault)
        robot.assert_stops()
    probe.until(lambda: "scan is blind" in run.stderr, 10)


@pytest.mark.parametrize(
    "blow", ["SIGINT", "SIGSTOP", "SIGKILL", "controller hangs", "guard dies", "all get SIGTERM"]
)
def test_the_robot_stops_whatever_befalls_our_processes(blow, probe, namespace, spawn):
    robot = TurtleBot(probe)
    run = spawn("run", "roam", *on_ros(namespace))
    probe.until(lambda: robot.moving)
    processes = run.children()
    if blow == "controller hangs":
        run.node("controller").send_signal(signal.SIGSTOP)
    elif blow == "guard dies":
        run.node("neurogen_ros.nodes.roles.guard").kill()
    elif blow == "all get SIGTERM":
        for process in processes:
            process.terminate()
    else:
        os.killpg(run.process.pid, signal.Signals[blow])
    robot.assert_stops()
    run.kill()
    assert wait_until(lambda: gone(processes), 10)


def test_it_names_what_it_waits_for_and_the_likely_cause(probe, namespace, spawn):
    bridge = spawn("khepera_bridge", "champion:=roam", *on_ros(namespace))

    def says(words):
        probe.until(lambda: words in bridge.stderr)

    says(f"{namespace}/scan has no publisher")
    assert f"ROS_DOMAIN_ID {os.environ['ROS_DOMAIN_ID']}" in bridge.stderr
    assert "discovery:=subnet" in bridge.stderr
    probe.node.create_publisher(LaserScan, "tb3/scan", 1)
    says(f"is it {namespace}/tb3/scan?")
    wrong = probe.node.create_publisher(PointCloud2, "scan", 1)
    says("has the type sensor_msgs/msg/PointCloud2 at probe, not sensor_msgs/msg/LaserScan")
    probe.node.destroy_publisher(wrong)
    robot = TurtleBot(probe, qos=QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL))
    robot.publishing = False
    says("is offered by probe, but nothing arrives")
    robot.publishing = True
    says(f"{namespace}/cmd_vel has a QoS at probe that we cannot meet")


def test_a_controller_on_its_own_ends_with_a_stop(probe, namespace, spawn):
    commands = probe.listen(topics.Topic("cmd_vel", TwistStamped))
    controller = spawn("controller", "champion:=roam", f"namespace:={namespace}")
    names = list(neurogen_ros.load("roam").controller().ports.observations)
    observations = probe.speaker(topics.OBSERVATION)
    while not commands:
        observations.publish(JointState(name=names, position=[3.5] * 24 + [0.0] * 2))
        probe.idle(0.1)
    assert commands[-1].twist.linear.x > 0
    controller.ctrl_c()
    controller.finish()
    probe.until(lambda: commands[-1].twist == Twist(), 3)

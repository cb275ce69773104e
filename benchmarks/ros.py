"""The routes' speed, and the emulated robot through the bridge."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import rclpy
from geometry_msgs.msg import TwistStamped
from mcap.reader import make_reader
from rclpy.executors import SingleThreadedExecutor
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import JointState

import neurogen_ros
from benchmarks.common import SEEDS, neurogen, say, start


def bag_topic(folder, topic):
    """Yield (time of publishing, message) from a bag."""
    store = get_typestore(Stores.ROS2_JAZZY)
    with Path(folder, "bag", "bag_0.mcap").open("rb") as file:
        for schema, _, message in make_reader(file).iter_messages([topic]):
            yield message.log_time / 1e9, store.deserialize_cdr(message.data, schema.name)


def topics():
    """Lockstep steps a second, and the time from an observation to its command."""
    for champion in "maze", "cartpole":
        keys = {"trials": 2, "steps": 10_000, "evaluation": "topics"}
        local, score = (
            json.loads(neurogen("score", champion, **keys | {"evaluation": r}))
            for r in ("service", "topics")
        )
        say(f"{champion}: {20_000 / (score['seconds'] - local['seconds']):,.0f} steps/s")
    for rate in 100, np.inf:
        median, worst = np.percentile(round_trips(2000, 1 / rate), [50, 99]) * 1000
        say(f"round trip at {rate} Hz: median {median:.2f}, 99th percentile {worst:.2f} ms")


def round_trips(count, pause):
    """Play the plant to a real controller node, and time each answer."""
    controller = subprocess.Popen(
        [sys.executable, "-m", "neurogen_ros.nodes.main", "controller", "champion:=maze"]
    )
    rclpy.init()
    node, answers, times = rclpy.create_node("bench"), [], []
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    publisher = node.create_publisher(JointState, "observation", 10)
    node.create_subscription(TwistStamped, "cmd_vel", answers.append, 10)
    observation = JointState(
        name=list(neurogen_ros.load().controller().ports.observations), position=[0.0] * 10
    )
    while not answers:
        publisher.publish(observation)
        executor.spin_once(0.5)
    for number in range(1, count + 1):
        time.sleep(pause)
        observation.header.stamp.sec, began = number, time.perf_counter()
        publisher.publish(observation)
        while answers[-1].header.stamp.sec != number:
            executor.spin_once(1)
        times.append(time.perf_counter() - began)
    controller.terminate()
    controller.wait()
    node.destroy_node()
    rclpy.shutdown()
    return times


def emulator(**keys):
    Path("wire.jsonl").unlink(missing_ok=True)
    process = start("emulate", log="wire.jsonl", **keys)
    return process, process.stdout.readline().strip()


def wire():
    return [json.loads(line) for line in Path("wire.jsonl").read_text().split("\n")[:-1]]


def emulated_run(out, **keys):
    """Return a run's steps a second, its true contacts, and readings that the robot never sent."""
    process, port = emulator(**keys)
    neurogen("run", plant="hardware", port=port, duration=100, record=True, out=out)
    process.terminate()
    contacts = json.loads(process.communicate()[0])["contacts"]
    times, messages = zip(*bag_topic(out, "/observation"), strict=True)
    sent = iter(entry["reply"] for entry in wire())
    false = sum("n," + ",".join(f"{v:.0f}" for v in m.position[:8]) not in sent for m in messages)
    return (len(times) - 1) / np.ptp(times), contacts, false


def robot():
    """The shipped maze champion for 1,000 steps at 9600 baud, five times on each of two links."""
    for name, faults in ("clean", {}), ("5% bad", {"faults.drop": 0.025, "faults.garble": 0.025}):
        runs = [emulated_run(f"{name} {seed}", seed=seed, **faults) for seed in SEEDS[:5]]
        rates, contacts, false = zip(*runs, strict=True)
        say(f"{name}: {np.mean(rates):.2f} Hz, contacts {contacts}, {sum(false)} false readings")


BENCHMARKS = topics, robot

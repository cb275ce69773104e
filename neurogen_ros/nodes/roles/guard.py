"""The watchdog of someone else's robot, whose driver may have none.

It has a process and a session of its own, which nothing that is done to ours reaches. The bridge
keeps moving a deadline on. Past that, and when the bridge is gone, the guard publishes zero speeds.
"""

import contextlib
import math
import os
import select
import struct
import subprocess
import sys
import time
from typing import Any

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.signals import SignalHandlerOptions

from neurogen_ros.errors import NeurogenError
from neurogen_ros.nodes.starting.graph import NO_LOG_FILE
from neurogen_ros.process import deferred_signals, run_program

TYPES = {f"geometry_msgs/msg/{kind.__name__}": kind for kind in (TwistStamped, Twist)}

_ORDER = struct.Struct("dd")  # the deadline, and the driver's clock less ours; monotonic seconds
_REPEAT = 0.1  # s between stops
_LAST_STOPS = 3  # since a driver that listens with best effort can miss one
_ENDING_TIME = 5.0  # s


class Guard:
    """The bridge's handle on the guard, which needs a moment to become ``ready``."""

    def __init__(self, namespace: str, topic: str, type_name: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, namespace, topic, type_name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        assert self._process.stdin
        assert self._process.stdout
        self._orders, self._answers = self._process.stdin.fileno(), self._process.stdout.fileno()
        os.set_blocking(self._orders, False)

    @property
    def ready(self) -> bool:
        """Whether the driver hears it."""
        self.check()
        return bool(select.select([self._answers], [], [], 0)[0])

    def check(self) -> None:
        """Raise a NeurogenError if it is gone."""
        if self._process.poll() is not None:
            raise NeurogenError("the robot's watchdog died")

    def allow(self, deadline: float, clock_offset: float) -> None:
        """Let the robot move until a time."""
        try:
            os.write(self._orders, _ORDER.pack(deadline, clock_offset))
        except (BrokenPipeError, BlockingIOError):
            raise NeurogenError("the robot's watchdog died or hangs") from None

    def close(self) -> None:
        """Have it stop the robot and end."""
        try:
            self._process.communicate(timeout=_ENDING_TIME)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


def velocity_message(kind: Any, linear: float, angular: float, clock_offset: float) -> Any:
    """Return a command, stamped by the driver's clock, since some drivers drop an old one."""
    message = twist = kind()
    if kind is TwistStamped:
        fraction, seconds = math.modf(max(0.0, time.monotonic() + clock_offset))
        message.header.stamp.sec, message.header.stamp.nanosec = int(seconds), int(fraction * 1e9)
        message.header.frame_id, twist = "base_link", message.twist
    twist.linear.x, twist.angular.z = linear, angular
    return message


def send_last_stops(publisher: Any, clock_offset: float) -> None:
    """Publish zero speeds a few times, since nothing will be sent again."""
    for _ in range(_LAST_STOPS):
        publisher.publish(velocity_message(publisher.msg_type, 0.0, 0.0, clock_offset))
        time.sleep(_REPEAT / 2)


def _watch() -> None:
    namespace, topic, type_name = sys.argv[1:]
    rclpy.init(args=["guard", *NO_LOG_FILE], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node(
        "plant_guard", namespace=namespace, enable_rosout=False, start_parameter_services=False
    )
    publisher = node.create_publisher(TYPES[type_name], topic, 1)
    stopping, heard = deferred_signals(), False
    deadline, offset = -math.inf, time.time() - time.monotonic()
    while not stopping.raised:
        wait = min(max(deadline - time.monotonic(), 0), _REPEAT)
        if select.select([sys.stdin], [], [], wait)[0]:
            if not (orders := os.read(sys.stdin.fileno(), 4096 * _ORDER.size)):
                break
            deadline, offset = _ORDER.unpack(orders[-_ORDER.size :])
        if time.monotonic() >= deadline:
            publisher.publish(velocity_message(publisher.msg_type, 0.0, 0.0, offset))
            deadline = time.monotonic() + _REPEAT
        if not heard and (heard := publisher.get_subscription_count() > 0):
            with contextlib.suppress(BrokenPipeError):  # the orders end next
                os.write(sys.stdout.fileno(), b"\n")
    send_last_stops(publisher, offset)
    rclpy.shutdown()


if __name__ == "__main__":
    run_program(_watch)

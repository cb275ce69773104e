"""ROS drivers for other people's simulators, with the topics of the robots' stock drivers."""

import time

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan, Range

from neurogen_ros.nodes.messages.frames import write_pose
from neurogen_ros.nodes.messages.topics import stamp_of
from neurogen_ros.plants.kinematics import Pose


class Driver:
    """Has no watchdog. Its clock is the simulator's."""

    def __init__(self, namespace, period, command_type):
        self._context = rclpy.Context()
        self._context.init([])
        self.node = rclpy.create_node("driver", namespace=namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._period, self._steps, self._commands = period, 0, 0
        self.command, self.stopped_at = (0.0, 0.0), None
        self._odom = self.node.create_publisher(Odometry, "odom", 10)
        self.node.create_subscription(command_type, "cmd_vel", self._on_command, 10)

    def step(self, sensed, *, paced=False):
        """Publish what was sensed, and wait for a period or, unless paced, for a command."""
        self._steps += 1
        stamp, odometry = stamp_of(round(self._steps * self._period * 1e9)), Odometry()
        odometry.header.stamp = stamp
        write_pose(odometry.pose.pose, Pose(*map(float, sensed["poses"][-1])))
        self._odom.publish(odometry)
        self._publish(sensed, stamp)
        self.listen(self._period, until_command=not paced)
        return self.command

    def listen(self, seconds, *, until_command=False):
        deadline, heard = time.monotonic() + seconds, self._commands
        while (left := deadline - time.monotonic()) > 0:
            self._executor.spin_once(left)
            if until_command and self._commands > heard:
                break

    def close(self):
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def _on_command(self, message):
        twist = getattr(message, "twist", message)
        command = twist.linear.x, twist.angular.z
        if any(self.command) and not any(command):
            self.stopped_at = time.monotonic()
        self.command, self._commands = command, self._commands + 1


class EPuck(Driver):
    def __init__(self, namespace, period):
        super().__init__(namespace, period, Twist)
        self._sensors = [self.node.create_publisher(Range, f"ps{n}", 1) for n in range(8)]

    def _publish(self, sensed, stamp):
        for publisher, metres in zip(self._sensors, sensed["ranges"], strict=True):
            message = Range(min_range=0.009, max_range=0.025, range=metres)
            message.header.stamp = stamp
            publisher.publish(message)


class TurtleBot(Driver):
    def __init__(self, namespace, period):
        super().__init__(namespace, period, TwistStamped)
        self._scans = self.node.create_publisher(LaserScan, "scan", qos_profile_sensor_data)

    def _publish(self, sensed, stamp):
        """Like the LDS-01, give zero for what is out of range."""
        angles = {name: sensed[name] for name in ("angle_min", "angle_increment")}
        ranges = [metres if 0.12 < metres < 3.5 else 0.0 for metres in sensed["ranges"]]
        scan = LaserScan(range_min=0.12, range_max=3.5, ranges=ranges, **angles)
        scan.header.stamp = stamp
        self._scans.publish(scan)

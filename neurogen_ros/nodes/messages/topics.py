"""Every topic but the commands' and the sensors': its name, its type and its QoS."""

from dataclasses import dataclass
from typing import Any

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from visualization_msgs.msg import Marker, MarkerArray

DEPTH = 400  # messages; a plant never gets this far ahead of the recorder
NANOSECONDS = 10**9
RELAYED_COMMANDS = "plant/cmd_vel"  # under plant:=ros, where cmd_vel is the driver's


@dataclass(frozen=True)
class Topic:
    """A topic.

    Attributes:
        latched: Whether it keeps its last ``depth`` messages for late subscribers.
        best_effort: Ours are reliable. This hears someone else's, whatever their QoS.
    """

    name: str
    type: Any
    latched: bool = False
    depth: int = DEPTH
    best_effort: bool = False

    @property
    def type_name(self) -> str:
        """The type as ROS spells it, such as ``std_msgs/msg/String``."""
        return f"{self.type.__module__.partition('.')[0]}/msg/{self.type.__name__}"

    @property
    def qos(self) -> QoSProfile:
        """The profile for publishers and subscriptions alike."""
        durability = DurabilityPolicy.TRANSIENT_LOCAL if self.latched else DurabilityPolicy.VOLATILE
        lossy, reliable = ReliabilityPolicy.BEST_EFFORT, ReliabilityPolicy.RELIABLE
        reliability = lossy if self.best_effort else reliable
        return QoSProfile(depth=self.depth, durability=durability, reliability=reliability)


OBSERVATION = Topic("observation", JointState)
ACTIVATIONS = Topic("activations", JointState)
JOINT_STATES = Topic("joint_states", JointState)
EPISODE = Topic("episode", String, latched=True, depth=20)
CLOCK = Topic("clock", Clock)
RECORDED = Topic("recorded", Time, depth=1)
ODOM = Topic("odom", Odometry)
POSE = Topic("pose", PoseStamped)
WORLD = Topic("world", MarkerArray, latched=True, depth=20)
DESCRIPTION = Topic("robot_description", String, latched=True, depth=1)
PROFILE = Topic("profile", String, latched=True, depth=1)
NETWORK = Topic("network", String, latched=True, depth=1)
LAMPS = Topic("lamps", JointState)
BEAMS = Topic("beams", Marker)
PROGRESS = Topic("progress", DiagnosticStatus, latched=True, depth=1)
CHAMPION = Topic("champion", DiagnosticStatus, latched=True, depth=1)
DIAGNOSTICS = Topic("diagnostics", DiagnosticArray)


def stamp_of(nanoseconds: int) -> Time:
    """Return a message's time."""
    return Time(sec=nanoseconds // NANOSECONDS, nanosec=nanoseconds % NANOSECONDS)


def nanoseconds_of(stamp: Any) -> int:
    """Return a message's time as one number."""
    return int(stamp.sec) * NANOSECONDS + int(stamp.nanosec)

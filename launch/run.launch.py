"""Drive a champion live, in the simulator or on the robot."""

from launch import LaunchDescription
from neurogen_ros.nodes.starting.launching import launch_description


def generate_launch_description() -> LaunchDescription:
    """Take ``champion:=FILE`` and any key of the schema."""
    return launch_description("run")

"""Evolve a controller through ROS 2 nodes, drive the champion over topics, and exit."""

from launch import LaunchDescription
from neurogen_ros.nodes.starting.launching import launch_description


def generate_launch_description() -> LaunchDescription:
    """Take ``experiment:=NAME`` and any key of the schema."""
    return launch_description("evolve")

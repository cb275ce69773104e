"""What can be known of a real robot's settings before any node starts."""

import os
from collections import Counter

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.profile import Profile
from neurogen_ros.hardware.back_end import LONGEST_PERIOD
from neurogen_ros.hardware.protocol import check_baud, check_profile
from neurogen_ros.settings.schema import Settings


def check_back_end(settings: Settings) -> None:
    """Raise a NeurogenError if the robot that ``plant`` chooses could not be reached."""
    [profile] = settings.robots
    if settings.plant == "ros":
        _check_topics(profile)
        return
    check_profile(profile)
    if not settings.port:
        raise NeurogenError("port: the hardware needs one, such as port:=/dev/ttyUSB0")
    check_port(profile, settings.port, settings.baud)


def check_port(profile: Profile, port: str, baud: int) -> None:
    """Raise a NeurogenError if there is no such device, or the robot has no such rate."""
    check_baud(profile, baud)
    if "://" not in port and not os.path.exists(port):
        raise NeurogenError(f"port: there is no {port}")


def _check_topics(profile: Profile) -> None:
    if profile.period > LONGEST_PERIOD:
        raise NeurogenError(f"robot: a real one has a period of at most {LONGEST_PERIOD}")
    named = [sensor.topic for sensor in profile.sensors if sensor.topic]
    [(topic, uses)] = Counter([*named, profile.cmd_vel_topic, profile.odom_topic]).most_common(1)
    if uses > 1:
        raise NeurogenError(f"robot: the profile names the topic {topic} twice")

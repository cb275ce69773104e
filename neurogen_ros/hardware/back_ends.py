"""The ways to reach a real robot, by the value of ``plant`` that chooses each."""

import os
from collections.abc import Callable
from typing import NamedTuple

from neurogen_ros.errors import NeurogenError
from neurogen_ros.hardware.back_end import BackEnd
from neurogen_ros.hardware.detached import DetachedDriver
from neurogen_ros.hardware.protocol import check_baud, check_profile
from neurogen_ros.plants.base import Robot
from neurogen_ros.settings.schema import Settings


class BackEndType(NamedTuple):
    """One way to reach a robot."""

    check: Callable[[Settings], None]  # raises a NeurogenError, before any node starts
    connect: Callable[[Settings, Robot], BackEnd]


def _check_serial(settings: Settings) -> None:
    assert settings.robot
    if not settings.port:
        raise NeurogenError("port: the hardware needs one, such as port:=/dev/ttyUSB0")
    check_profile(settings.robot)
    check_baud(settings.robot, settings.baud)
    if "://" not in settings.port and not os.path.exists(settings.port):
        raise NeurogenError(f"port: there is no {settings.port}")


def _connect_serial(settings: Settings, robot: Robot) -> BackEnd:
    assert settings.port
    return DetachedDriver(settings.port, settings.baud, robot.max_speed, settings.cmd_vel_timeout)


BACK_ENDS = {"hardware": BackEndType(_check_serial, _connect_serial)}

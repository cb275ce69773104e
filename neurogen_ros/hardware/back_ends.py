"""The ways to reach a real robot, by the value of ``plant`` that chooses each."""

from collections.abc import Callable

from neurogen_ros.hardware.back_end import BackEnd
from neurogen_ros.hardware.detached import DetachedDriver
from neurogen_ros.hardware.protocol import check_profile
from neurogen_ros.plants.base import Robot
from neurogen_ros.settings.schema import Settings


def _serial(settings: Settings, robot: Robot) -> BackEnd:
    assert settings.port
    check_profile(robot.profile)
    return DetachedDriver(settings.port, settings.baud, robot.max_speed, settings.cmd_vel_timeout)


BACK_ENDS: dict[str, Callable[[Settings, Robot], BackEnd]] = {"hardware": _serial}

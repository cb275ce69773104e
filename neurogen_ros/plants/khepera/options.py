"""The keys of the robot on two wheels."""

from collections.abc import Sequence

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.profile import FULL_SCALE, MAX_UNITS, Profile, common_speed
from neurogen_ros.options import (
    DECODING,
    SIMULATION,
    TASK_FITNESS,
    TRAINING,
    Need,
    Options,
    Share,
    option,
)

HIGHEST_SPEED = 40  # units, for a profile that gives no top speed

CLOSE_CALLS = Need("this task charges nothing for close calls")
INFRARED_SENSORS = Need("the robot has no infrared sensor")


class KheperaOptions(Options):
    """How the robot is driven and disturbed."""

    SECTION = "khepera"

    max_speed: int | None = option(
        None,
        "Top wheel speed, in the robot's units; a Khepera's is 8 mm/s (default: the profile's top "
        "speed, or else 12).",
        ge=1,
        le=MAX_UNITS,
    )
    bumpers: bool = option(True, "Give the network the two bumpers as inputs.", DECODING)
    motor_noise: float = option(
        0.05, "Standard deviation of a wheel's travel, as a share of it.", SIMULATION, ge=0, le=0.2
    )
    sensor_noise: float = option(
        1.0, "Factor on the profile's sensor noise.", SIMULATION, ge=0, le=10
    )
    margin: float = option(
        0.0,
        "Metres from a contact within which a step is a close call.",
        TRAINING,
        TASK_FITNESS,
        CLOSE_CALLS,
        ge=0,
        le=1,
    )
    stop_on_contact: bool = option(False, "End a trial when the robot hits something.")
    swapped: Share = option(
        0.0, "Share of trials in which the left and right sensors change places."
    )
    glare: int = option(
        0,
        "Most that an infrared sensor reads too high, drawn for each trial.",
        INFRARED_SENSORS,
        ge=0,
        le=FULL_SCALE,
    )

    def speed_limit(self, profiles: Sequence[Profile]) -> int:
        """Return ``max_speed`` for some robots, or raise a NeurogenError if one is slower."""
        for profile in profiles:
            if (self.max_speed or 0) > (top := profile.top_units or HIGHEST_SPEED):
                problem = f"should be at most {top} for the robot {profile.model}"
                raise NeurogenError(f"khepera.max_speed: {problem}, not {self.max_speed}")
        return self.max_speed or common_speed(profiles)

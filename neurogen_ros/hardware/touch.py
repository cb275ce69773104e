"""Stand in for what the real robot lacks: bumpers, and a hand to set it clear of walls."""

from collections.abc import Sequence

from neurogen_ros.formats.profile import SPEED_UNIT, STOPPED, Profile, Wheels
from neurogen_ros.hardware.driver import Reading
from neurogen_ros.plants.khepera.infrared import gap_at

_SATURATED = 0.95  # of the highest reading
_STALLED = 0.25  # of the commanded speed
_SLOWEST = 1.5  # speed units; below this the counters cannot tell a stall
_CLEAR_GAP = 0.02  # m
_BACKING_SPEED = 4
_LEFT, _RIGHT, _FRONT, _REAR = (0, 1, 2), (3, 4, 5), (1, 2, 3, 4), (6, 7)


def touch(
    profile: Profile, reading: Reading, commands: Sequence[Wheels]
) -> tuple[bool, bool, bool]:
    """Return (contact, left bumper, right bumper).

    Sensors saturate well short of a wall, so a touch also takes wheels that made little of the
    headway which each of the recent ``commands`` asked for.
    """
    asked = [(left + right) / 2 for left, right in commands]
    forwards = min(asked) >= _SLOWEST
    if not (forwards or max(asked) <= -_SLOWEST):
        return False, False, False
    made = sum(reading.travel) / 2 / reading.seconds / SPEED_UNIT
    if abs(made) > _STALLED * min(map(abs, asked)) or reading.seconds > 1:
        return False, False, False
    left, right, rear = (
        any(reading.proximity[index] >= _SATURATED * profile.saturation for index in side)
        for side in (_LEFT, _RIGHT, _REAR)
    )
    return (left or right, left, right) if forwards else (rear or left or right, False, False)


def backing_off(profile: Profile, reading: Reading) -> Wheels:
    """Return the wheel speeds that lead away from walls, or STOPPED if none is near."""
    near = {
        index
        for index, sensor in enumerate(profile.sensors)
        if gap_at(sensor, reading.proximity[index]) < _CLEAR_GAP
        or reading.proximity[index] >= _SATURATED * profile.saturation
    }
    if not near:
        return STOPPED
    if not near & set(_REAR) and near & set(_FRONT):
        return -_BACKING_SPEED, -_BACKING_SPEED
    if near & set(_REAR) and not near & set(_FRONT):
        return _BACKING_SPEED, _BACKING_SPEED
    return -_BACKING_SPEED, _BACKING_SPEED  # beside a wall, or hemmed in: turn until that changes

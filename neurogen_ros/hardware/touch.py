"""Stand in for what the real robot lacks: bumpers, and a hand to set it clear of walls."""

from collections.abc import Sequence

from neurogen_ros.formats.profile import STOPPED, Profile, Wheels
from neurogen_ros.hardware.back_end import Reading

_SATURATED = 0.95  # of the highest reading
_STALLED = 0.25  # of the commanded speed
_SLOWEST = 1.5  # speed units; below this the counters cannot tell a stall
_CLEAR_GAP = 0.02  # m
_BACKING_SPEED = 4
_FRONT, _REAR = (
    60,
    120,
)  # degrees from straight ahead: the front is within one, the rear past the other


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
    made = sum(reading.travel) / 2 / reading.seconds / profile.speed_unit
    if abs(made) > _STALLED * min(map(abs, asked)) or reading.seconds > 1:
        return False, False, False
    readings = zip(profile.sensors, reading.proximity, strict=True)
    pressed = [own.bearing for own, level in readings if level >= _SATURATED * profile.saturation]
    left = any(0 <= bearing <= _REAR for bearing in pressed)
    right = any(-_REAR <= bearing <= 0 for bearing in pressed)
    return (left or right, left, right) if forwards else (bool(pressed), False, False)


def backing_off(profile: Profile, reading: Reading) -> Wheels:
    """Return the wheel speeds that lead away from walls, or STOPPED if none is near."""
    near = [
        abs(sensor.bearing)
        for sensor, level in zip(profile.sensors, reading.proximity, strict=True)
        if sensor.gap_at(level) < _CLEAR_GAP or level >= _SATURATED * profile.saturation
    ]
    if not near:
        return STOPPED
    ahead, behind = min(near) < _FRONT, max(near) > _REAR
    if ahead != behind:
        speed = -_BACKING_SPEED if ahead else _BACKING_SPEED
        return speed, speed
    return -_BACKING_SPEED, _BACKING_SPEED  # beside a wall, or hemmed in: turn until that changes

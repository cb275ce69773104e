"""Stand in for what a real robot lacks: bumpers, and a hand to set it clear of walls."""

from collections.abc import Sequence

from neurogen_ros.formats.profile import STOPPED, Detector, Profile, Wheels
from neurogen_ros.formats.sensors import InfraredSensor, Ranger
from neurogen_ros.hardware.back_end import Reading

_SATURATED = 0.95  # of an infrared sensor's highest reading
_STALLED = 0.25  # of the commanded speed
_SLOWEST = 1.5  # speed units; below this the counters cannot tell a stall
_CLEAR_GAP = 0.02  # m, or half the radius if that is more
_BACKING_SPEED = 4  # units, or a third of the top speed if that is more
_FRONT, _REAR = 60, 120  # degrees from ahead: the front is within one, the rear past the other


def touch(
    profile: Profile, reading: Reading, commands: Sequence[Wheels]
) -> tuple[bool, bool, bool]:
    """Return (contact, left bumper, right bumper).

    Sensors reach their limit short of a wall, so a touch also takes wheels that made little of the
    headway which each of the recent ``commands`` asked for, if the robot can tell.
    """
    asked = [(left + right) / 2 for left, right in commands]
    forwards = min(asked) >= _SLOWEST
    if not (forwards or max(asked) <= -_SLOWEST) or reading.seconds > 1:
        return False, False, False
    made = sum(reading.travel) / 2 / reading.seconds / profile.speed_unit
    stalled = abs(made) <= _STALLED * min(map(abs, asked))
    pressed = []
    for own, level in zip(profile.detectors, reading.sensors, strict=True):
        in_the_way = abs(own.bearing) < _FRONT if forwards else abs(own.bearing) > _REAR
        # Wheels may slip, so a range that ends at the rim is enough.
        at_the_rim = isinstance(own.sensor, Ranger) and own.gap_at(level) == 0
        held = stalled if reading.measured else in_the_way
        if (at_the_rim and in_the_way) or (held and _at_its_limit(profile, own, level)):
            pressed.append(own.bearing)
    left = any(0 <= bearing <= _REAR for bearing in pressed)
    right = any(-_REAR <= bearing <= 0 for bearing in pressed)
    return (left or right, left, right) if forwards else (bool(pressed), False, False)


def backing_off(profile: Profile, reading: Reading, max_speed: int) -> Wheels:
    """Return the wheel speeds that lead away from walls, or STOPPED if none is near."""
    clear = max(_CLEAR_GAP, profile.radius / 2)
    near = [
        abs(own.bearing)
        for own, level in zip(profile.detectors, reading.sensors, strict=True)
        if own.gap_at(level) < clear or _at_its_limit(profile, own, level)
    ]
    if not near:
        return STOPPED
    speed = min(max_speed, max(_BACKING_SPEED, (profile.top_units or 0) // 3))
    ahead, behind = min(near) < _FRONT, max(near) > _REAR
    if ahead != behind:
        return (-speed, -speed) if ahead else (speed, speed)
    return -speed, speed  # beside a wall, or hemmed in: turn until that changes


def _at_its_limit(profile: Profile, detector: Detector, level: float) -> bool:
    sensor = detector.sensor
    if isinstance(sensor, InfraredSensor):
        return level >= _SATURATED * profile.saturation
    return isinstance(sensor, Ranger) and (
        sensor.is_too_near(level) or detector.gap_at(level) < profile.radius / 10
    )

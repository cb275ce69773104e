"""A robot's ports, and what a task file sees of it, from its profiles."""

from collections.abc import Sequence

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.profile import FULL_SCALE, Detector, Profile
from neurogen_ros.formats.sensors import InfraredSensor, Ranger
from neurogen_ros.network.ports import BUMPER, RANGE, WHEEL, Channel, Ports, Scale
from neurogen_ros.plants.base import Shown

_DEAD_BAND = 0.125  # of an infrared sensor's span: so far may light and dust lift its resting level
_BUMPERS = {"bumper_left": 30, "bumper_right": -30}  # degrees
_WHEELS = {"left": 90, "right": -90}
_SHOWN = {"near": ("infrared", "range", "lidar"), "light": ("light",), "floor": ("floor",)}


def refuse_unlike(profiles: Sequence[Profile]) -> None:
    """Raise a NeurogenError unless one network, at one pace, can drive them all."""

    def traits(own: Profile) -> dict[str, object]:
        field = own.lidar and own.lidar.field
        return {"kinds and numbers of sensors": own.names, "period": own.period, "field": field}

    first, *others = profiles
    for other in others:
        for name, value in traits(other).items():
            if value != traits(first)[name]:
                problem = f"{first.model} and {other.model} differ in their {name}"
                raise NeurogenError(f"robot: {problem}, so they cannot share a list")


def ports_of(profiles: Sequence[Profile], max_speed: int, *, bumpers: bool) -> Ports:
    """Return the channels. Their bearings are those of the first robot."""
    sensors = []
    for detectors in zip(*(profile.detectors for profile in profiles), strict=True):
        name, sensor, bearing, _ = detectors[0]
        highs, scales = zip(*map(_high_and_scale, profiles, detectors), strict=True)
        kind = RANGE if isinstance(sensor, Ranger) else sensor.kind
        sensors.append(Channel(name, kind, 0, max(highs), bearing, scales=scales))
    sensors += [Channel(name, BUMPER, 0, 1, bearing) for name, bearing in _BUMPERS.items()]
    wheels = [Channel(name, WHEEL, -max_speed, max_speed, way) for name, way in _WHEELS.items()]
    withheld = () if bumpers else tuple(_BUMPERS)
    return Ports(f"robot {profiles[0].model}", tuple(sensors), tuple(wheels), withheld)


def view_of(profile: Profile) -> tuple[Shown, ...]:
    """Return the attributes of a task file's ``robot``. It has none for sensors that it lacks."""
    kinds = [detector.sensor.kind for detector in profile.detectors]
    counts = {name: sum(kind in own for kind in kinds) for name, own in _SHOWN.items()}
    numbers = map(Shown, ("x", "y", "heading", "left", "right"))
    tuples = (Shown(name, length=count) for name, count in counts.items() if count)
    return (*numbers, Shown("contact", bool), *tuples)


def _high_and_scale(profile: Profile, detector: Detector) -> tuple[float, Scale]:
    sensor = detector.sensor
    if isinstance(sensor, InfraredSensor):
        close, far = profile.near_gaps
        one = min(sensor.level_at(min(close, sensor.reach * close / far)), profile.saturation)
        drifted = sensor.baseline + _DEAD_BAND * (one - sensor.baseline)
        faintest = max(sensor.level_at(far), profile.dark_level(sensor), drifted)
        zero = min(faintest, profile.saturation - 1)
        return max(FULL_SCALE, profile.saturation), Scale(zero, max(one, zero + 1))
    if isinstance(sensor, Ranger):  # about (radius / (radius + gap))^2
        return sensor.reach, Scale(sensor.reach, detector.rim, profile.radius - detector.rim)
    return max(sensor.dark, sensor.bright), Scale(sensor.dark, sensor.bright)

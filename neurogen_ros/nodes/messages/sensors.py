"""A robot's sensors as standard messages: their topics, and their readings after REP 117."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from sensor_msgs.msg import Illuminance, LaserScan, Range

from neurogen_ros.formats.profile import Profile
from neurogen_ros.formats.sensors import (
    FloorSensor,
    InfraredSensor,
    Lidar,
    Ranger,
    RangeSensor,
    Sensor,
)
from neurogen_ros.nodes.messages.topics import ODOM, Topic

_TOPICS = {  # by kind
    "infrared": ("range/{}", Range),
    "range": ("range/{}", Range),
    "lidar": ("scan", LaserScan),
    "light": ("light/{}", Illuminance),
    "floor": ("floor/{}", Range),  # as the e-puck's and the Thymio's drivers have it
}


class SensorTopic(NamedTuple):
    """One sensor's topic, and where its readings lie in an observation."""

    topic: Topic
    frame: str
    sensor: Sensor
    readings: slice


def sensor_topics(profile: Profile) -> list[SensorTopic]:
    """Return the topics on which we publish a robot's sensors."""
    found, first = [], 0
    for frame, sensor in profile.named_sensors.items():
        name, kind = _TOPICS[sensor.kind]
        end = first + (sensor.sectors if isinstance(sensor, Lidar) else 1)
        found.append(SensorTopic(Topic(name.format(frame), kind), frame, sensor, slice(first, end)))
        first = end
    return found


def driver_topics(profile: Profile) -> list[SensorTopic]:
    """Return those on which someone else's driver does: the profile's, or else our own names."""
    return [
        own._replace(topic=_foreign(own.topic, own.sensor.topic)) for own in sensor_topics(profile)
    ]


def driver_odometry(profile: Profile) -> Topic:
    """Return the topic of that driver's odometry."""
    return _foreign(ODOM, profile.odom_topic)


def sensor_message(profile: Profile, own: SensorTopic, observation: Sequence[float]) -> Any:
    """Return a message with no stamp. Minus infinity is too near to tell, and infinity nothing."""
    sensor, readings = own.sensor, observation[own.readings]
    if isinstance(sensor, InfraredSensor):
        message = _infrared(profile, sensor, readings[0])
    elif isinstance(sensor, RangeSensor):
        message = Range(
            field_of_view=_field_of_view(profile, sensor.beam, sensor.reach),
            min_range=sensor.nearest,
            max_range=sensor.reach,
            range=_metres(sensor, readings[0]),
        )
    elif isinstance(sensor, Lidar):
        message = _scan(profile, sensor, readings)
    elif isinstance(sensor, FloorSensor):
        low, high = sorted((sensor.dark, sensor.bright))
        message = Range(
            radiation_type=Range.INFRARED, min_range=low, max_range=high, range=readings[0]
        )
    else:
        message = Illuminance(illuminance=readings[0], variance=sensor.noise**2)
    message.header.frame_id = own.frame
    return message


def _foreign(topic: Topic, name: str | None) -> Topic:
    return dataclasses.replace(topic, name=name or topic.name, best_effort=True)


def _infrared(profile: Profile, sensor: InfraredSensor, counts: float) -> Range:
    gap = sensor.gap_at(counts) if counts > profile.dark_level(sensor) else math.inf
    return Range(
        radiation_type=Range.INFRARED,
        field_of_view=_field_of_view(profile, profile.beam, sensor.reach),
        min_range=sensor.gap_at(profile.saturation),
        max_range=sensor.reach,
        range=-math.inf if counts >= profile.saturation else gap,
    )


def _scan(profile: Profile, lidar: Lidar, readings: Sequence[float]) -> LaserScan:
    """Return a beam along the middle of each sector."""
    return LaserScan(
        angle_min=math.radians(lidar.angles[0]),
        angle_max=math.radians(lidar.angles[-1]),
        angle_increment=math.radians(lidar.width),
        scan_time=profile.period,
        range_min=lidar.nearest,
        range_max=lidar.reach,
        ranges=[_metres(lidar, reading) for reading in readings],
    )


def _metres(sensor: Ranger, reading: float) -> float:
    if sensor.sees(reading):
        return -math.inf if sensor.is_too_near(reading) else reading
    return math.inf


def _field_of_view(profile: Profile, beam: float, reach: float) -> float:
    """A beam's angle is measured at the robot's centre; this one, at the sensor."""
    half_width = (profile.radius + reach) * math.tan(math.radians(beam / 2))
    return 2 * math.atan(half_width / reach)

"""Enki's e-puck, a step for each line of input. Enki works in centimetres, from a corner."""

import json
import sys

import numpy as np
import pyenki

WHEEL_BASE = 0.052  # m, as the e-puck's ROS driver for Webots takes it
SUBSTEPS = 10
# The real e-puck's driver turns counts into metres by this table, and goes on to 0.082.
COUNTS = (0, 120, 158, 235, 384, 601, 1466, 2133, 4095)
METRES = (0.082, 0.05, 0.04, 0.03, 0.02, 0.015, 0.01, 0.005, 0)

scene = json.loads(input())
corner = np.array(scene["bounds"][:2])


def build(position, angle):
    """Return a world, its robot, and its blocks, which must be kept alive."""
    world, blocks = pyenki.World(*((scene["bounds"][2:] - corner) * 100).tolist()), []
    for west, south, east, north in scene["blocks"]:
        block = pyenki.RectangularObject((east - west) * 100, (north - south) * 100, 10, -1)
        block.pos = tuple((np.array([west + east, south + north]) / 2 - corner) * 100)
        world.addObject(block)
        blocks.append(block)
    robot = pyenki.EPuck()
    robot.pos, robot.angle = tuple(position), angle
    world.addObject(robot)
    return world, robot, blocks


def sensed():
    """In Debian's build a ray that stops hitting keeps its value, so a new robot takes the look."""
    fresh, twin, _blocks = build(robot.pos, robot.angle)
    fresh.step(1e-6)
    return np.interp(twin.proximitySensorValues, COUNTS, METRES).tolist()


def pose():
    return [*(np.array(robot.pos) / 100 + corner), robot.angle]


*place, heading = scene["start"]
world, robot, blocks = build((place - corner) * 100, heading)
print(json.dumps({"ranges": sensed(), "poses": [pose()]}), flush=True)
for linear, angular in map(json.loads, sys.stdin):
    robot.leftSpeed = (linear - angular * WHEEL_BASE / 2) * 100
    robot.rightSpeed = (linear + angular * WHEEL_BASE / 2) * 100
    poses = []
    for _ in range(SUBSTEPS):
        world.step(scene["period"] / SUBSTEPS)
        poses.append(pose())
    print(json.dumps({"ranges": sensed(), "poses": poses}), flush=True)

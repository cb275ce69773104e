"""A TurtleBot3 Burger in ir-sim, a step for each line of input."""

import json
import sys

from irsim_scene import environment

BEAMS = 360
SUBSTEPS = 4

scene = json.loads(input())
env = environment(scene, BEAMS, scene["period"] / SUBSTEPS)


def report(poses):
    scan = env.get_lidar_scan()
    angles = {name: float(scan[name]) for name in ("angle_min", "angle_increment")}
    print(json.dumps({"ranges": scan["ranges"].tolist(), "poses": poses, **angles}), flush=True)


report([scene["start"]])
for command in map(json.loads, sys.stdin):
    poses = []
    for _ in range(SUBSTEPS):
        env.step(command)
        poses.append(env.get_robot_state()[:3, 0].tolist())
    report(poses)

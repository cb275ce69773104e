"""A TurtleBot3 Burger in ir-sim, a step for each line of input."""

import contextlib
import io
import json
import math
import sys
import tempfile

import yaml

BEAMS = 360
SUBSTEPS = 4

scene = json.loads(input())
lidar = {"name": "lidar2d", "range_min": 0.12, "range_max": 3.5, "offset": [-0.032, 0, 0]}
lidar |= {"number": BEAMS, "angle_range": math.tau * (1 - 1 / BEAMS), "noise": True, "std": 0.01}
robot = {
    "kinematics": {"name": "diff"},
    "shape": {"name": "circle", "radius": 0.1},
    "state": scene["start"],
    "goal": [1000, 1000, 0],  # it would halt at one
    "vel_min": [-0.22, -2.84],
    "vel_max": [0.22, 2.84],
    "acce": [1, 12.5],  # 1 m/s² at each wheel, as in Gazebo
    "sensors": [lidar],
}
shapes = [{"name": "linestring", "vertices": wall} for wall in scene["walls"]]
shapes += [{"name": "polygon", "vertices": polygon} for polygon in scene["polygons"]]
obstacles = [{"shape": shape, "state": [0, 0, 0]} for shape in shapes]
obstacles += [
    {"shape": {"name": "circle", "radius": disc["radius"]}, "state": [*disc["centre"], 0]}
    for disc in scene["discs"]
]
west, south, east, north = scene["bounds"]
world = {"width": east - west, "height": north - south, "offset": [west, south]}
world["step_time"] = scene["period"] / SUBSTEPS

with (
    tempfile.NamedTemporaryFile("w", suffix=".yaml") as file,
    contextlib.redirect_stdout(io.StringIO()),
):
    import irsim

    yaml.safe_dump({"world": world, "robot": [robot], "obstacle": obstacles}, file)
    file.flush()
    env = irsim.make(file.name, display=False, disable_all_plot=True, log_level="CRITICAL", seed=1)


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

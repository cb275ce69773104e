"""A TurtleBot3 Burger and a world of ours, in ir-sim."""

import contextlib
import io
import math
import tempfile

import yaml


def environment(scene, beams, step_time):
    lidar = {"name": "lidar2d", "range_min": 0.12, "range_max": 3.5, "offset": [-0.032, 0, 0]}
    lidar |= {"number": beams, "angle_range": math.tau * (1 - 1 / beams)}
    robot = {
        "kinematics": {"name": "diff"},
        "shape": {"name": "circle", "radius": 0.1},
        "state": scene["start"],
        "goal": [1000, 1000, 0],  # it would halt at one
        "vel_min": [-0.22, -2.84],
        "vel_max": [0.22, 2.84],
        "acce": [1, 12.5],  # 1 m/s² at each wheel, as in Gazebo
        "sensors": [lidar | {"noise": True, "std": 0.01}],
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
    world["step_time"] = step_time
    with (
        tempfile.NamedTemporaryFile("w", suffix=".yaml") as file,
        contextlib.redirect_stdout(io.StringIO()),
    ):
        import irsim

        yaml.safe_dump({"world": world, "robot": [robot], "obstacle": obstacles}, file)
        file.flush()
        quiet = {"display": False, "disable_all_plot": True, "log_level": "CRITICAL"}
        return irsim.make(file.name, seed=1, **quiet)

"""Draw the pictures of the README and the docs again: python docs/images/draw.py."""

from pathlib import Path

import numpy as np

import neurogen_ros
from neurogen_ros.formats.shipped import shipped
from neurogen_ros.formats.world_files import read_world
from neurogen_ros.plants.arena import Arena
from neurogen_ros.report import trajectories
from neurogen_ros.report.growth_film import growth_frames
from neurogen_ros.settings.parts import make_encoding, make_task

HERE = Path(__file__).parent

champion = neurogen_ros.load("maze", steps=1500)
task = make_task(champion.settings)
encoding = make_encoding(champion.settings, task)
first, *rest = (image for image, _ in growth_frames(encoding, encoding.parse(champion.genome)))
durations = [250] * len(rest) + [2500]
first.save(HERE / "growth.gif", save_all=True, append_images=rest, duration=durations, loop=0)

lap, _ = trajectories.champion_picture(champion, {"held_out": 1})
lap.savefig(HERE / "maze.png", dpi=150, bbox_inches="tight")

paths = []
for name, file in shipped("world").items():
    arena = Arena(read_world(file), 0.028)
    x, y, _ = np.reshape(arena.fixed_start(), (3, 1))
    paths.append(trajectories.Path(name, {"x": x, "y": y}, arena.outlines, arena))
worlds = trajectories.paths_picture(paths, columns=4, height=2.2)
worlds.set_figwidth(10.5)  # room for the longest labels
worlds.savefig(HERE / "worlds.png", dpi=100)

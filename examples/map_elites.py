"""Your own search: Kheperax's benchmark, with pyribs' MAP-Elites.

For each place in a maze, it finds the network that ends there with the least effort.

    pip install ".[examples]"
    python examples/map_elites.py [EVALUATIONS [SEED]]
"""

import argparse
import math
import time
from pathlib import Path

import numpy as np
import yaml
from matplotlib.figure import Figure
from ribs.archives import GridArchive
from ribs.emitters import GaussianEmitter
from ribs.schedulers import Scheduler

import neurogen_ros

FILES = Path(__file__).parent / "kheperax"
BATCH, CELLS = 2048, 50

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("evaluations", type=int, nargs="?", default=1_000_000)
parser.add_argument("seed", type=int, nargs="?", default=1)
given = parser.parse_args()

problem = neurogen_ros.Problem(
    "walker",
    robot=FILES / "robot.yaml",
    world=FILES / "maze.yaml",
    task=FILES / "effort.py",
    starts="fixed",
    trials=1,
    steps=250,
    khepera={"bumpers": True, "motor_noise": 0},
    activation="tanh",
    layered={"hidden": 8, "hidden_bias": True, "genome": "floats", "max_weight": 1000},
)
first = np.random.default_rng(given.seed).uniform(-0.7, 0.7, (BATCH, problem.dimension))
archive = GridArchive(
    solution_dim=problem.dimension, dims=(CELLS, CELLS), ranges=[(0, 1), (0, 1)], seed=given.seed
)
emitter = GaussianEmitter(
    archive, sigma=0.2, initial_solutions=first, batch_size=BATCH, seed=given.seed
)
scheduler = Scheduler(archive, [emitter])

batches, times = max(2, math.ceil(given.evaluations / BATCH)), []
for _ in range(batches):
    result = problem.evaluate(scheduler.ask())
    scheduler.tell(result["fitness"], np.column_stack([result["x"], result["y"]]))
    times.append(time.perf_counter())
rate = BATCH / np.diff(times).mean()  # without the first batch, in which pyribs compiles

elites, effort = archive.data(), np.full(CELLS * CELLS, np.nan)
effort[elites["index"]] = -elites["objective"]
figure = Figure(figsize=(6, 5), layout="tight")
axes = figure.add_subplot(xlabel="x (m)", ylabel="y (m)")
image = axes.imshow(effort.reshape(CELLS, CELLS).T, origin="lower", extent=(0, 1, 0, 1))
figure.colorbar(image, label="least effort to end there (m²)")
for wall in yaml.safe_load((FILES / "maze.yaml").read_text())["walls"]:
    axes.plot(*np.transpose(wall), color="black")
figure.savefig("archive.png")

print(f"{batches * BATCH:,} evaluations, at {rate:,.0f} a second")
print(f"{archive.stats.coverage:.1%} of the archive is filled; see archive.png")

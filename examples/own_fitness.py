"""Evolve for a fitness of your own: here, to keep moving but stay near the middle of a box."""

import numpy as np

import neurogen_ros


def orbit(trajectories):
    """Reward the distance driven within 15 cm of the middle, over all trials."""
    total = 0.0
    for trial in trajectories:
        near = np.hypot(trial["x"] - 0.3, trial["y"] - 0.3)[1:] < 0.15
        total += np.hypot(np.diff(trial["x"]), np.diff(trial["y"]))[near].sum()
    return total / len(trajectories)


run = neurogen_ros.evolve(
    "walker", fitness=orbit, world="square", generations=20, trials=4, steps=500,
    held_out={"world": "square", "steps": 500, "population": False},
)  # fmt: skip
print(f"{run.summary['held_out']['fitness']:.2f} m near the middle; see {run.folder}")

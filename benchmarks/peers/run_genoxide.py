"""genoxide's CMA-ES on two poles with no velocities, with its own tests. Reads the work as JSON.

It tries Elman networks of one, two and three hidden units, the last being its own example's, and
the fastest counts. It also runs those tests on our champions, as a check on our physics.
"""

import json
import math
import statistics
import sys
import time

import genoxide
import numpy as np
from genoxide.problems.control import Balance, DoublePole

work = json.load(sys.stdin)
task = DoublePole(velocities=False)


def solve(hidden, seed):
    network = genoxide.nn.Elman(3, hidden, 1, "tanh", output_activation="tanh", bias=False)
    solved = False

    def go_on(progress):
        nonlocal solved
        best = int(np.nanargmax(progress.scores))
        if progress.scores[best] >= 0.1:  # it lasted the thousand steps
            solved = task.solved(network.policy(progress.population[best]))
        return not solved

    began = time.perf_counter()
    weights = network.representation((-1.0, 1.0))
    search = genoxide.Cmaes(
        weights, min_step=0.05, restarts="ipop", objective="maximize", seed=seed
    )
    search.run(Balance(task, network, fitness="damping"), evaluations=30_000, on_generation=go_on)
    return time.perf_counter() - began if solved else math.inf


def passes(weights):
    """One tanh neuron: its weights from x, theta, theta2 and itself."""
    # The hidden unit is that neuron, and the output copies it.
    network = genoxide.nn.Elman(3, 1, 1, "tanh", output_activation="identity", bias=False)
    return task.solved(network.policy(np.array([*weights, 1.0])))


medians = {
    hidden: statistics.median(solve(hidden, seed) for seed in work["seeds"]) for hidden in (1, 2, 3)
}
hidden = min(medians, key=medians.get)
confirmed = sum(map(passes, work["champions"]))
print(
    json.dumps(
        {
            "seconds": medians[hidden],
            "hidden": hidden,
            "example": medians[3],
            "confirmed": confirmed,
        }
    )
)

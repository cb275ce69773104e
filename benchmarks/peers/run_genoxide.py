"""genoxide's CMA-ES on two poles with no velocities, with its own tests. Reads the work as JSON.

It tries our network of one neuron and its own Elman networks, each with and without a screen before
the two long tests. Every run is timed whole, and less those tests; for each of the two figures the
fastest arrangement counts. It also runs the tests on our champions, as a check on our physics.
"""

import json
import math
import statistics
import sys
import time

import genoxide
import numpy as np
from genoxide.problems.control import Balance, DoublePole

LASTED = 0.1  # the least damping fitness of a network that lasts the thousand steps
PATIENCE = 2.0  # seconds, after which a run counts as unsolved

work = json.load(sys.stdin)
task = DoublePole(velocities=False)

# Our network: the hidden unit is its one neuron, and the output copies that with a weight of 1.
NEURON = genoxide.nn.Elman(3, 1, 1, "tanh", output_activation="identity", bias=False)


def neuron(limit, first_step, least_step):
    weights = genoxide.Real([(-limit, limit)] * 4 + [(1, 1)])
    return NEURON, weights, {"initial_step": first_step, "min_step": least_step}


def elman(hidden):
    network = genoxide.nn.Elman(3, hidden, 1, "tanh", output_activation="tanh", bias=False)
    return network, network.representation((-1.0, 1.0)), {"min_step": 0.05}


EXAMPLE = "3 hidden"  # genoxide's own
SEARCHES = {
    f"one neuron within {limit}, steps from {first} to {least}": neuron(limit, first, least)
    for limit in (10, 30)
    for first, least in ((0.3, 0.05), (0.1, 0.01))
} | {"2 hidden": elman(2), EXAMPLE: elman(3)}


def solve(network, weights, options, screened, seed):
    """Return the seconds to solve, with the tests and without.

    Like ours, the screen tests only in every second generation, and only a network that beats the
    last one tested. It must judge by training fitness: genoxide's episodes all have one start.
    """
    solved, generation, bar, testing = False, 0, LASTED, 0.0

    def go_on(progress):
        nonlocal solved, generation, bar, testing
        generation += 1
        best = int(np.nanargmax(progress.scores))
        if progress.scores[best] >= bar and not (screened and generation % 2):
            if screened:
                bar = progress.scores[best]
            test_began = time.perf_counter()
            solved = task.solved(network.policy(progress.population[best]))
            testing += time.perf_counter() - test_began
        return not solved and time.perf_counter() - began < PATIENCE

    began = time.perf_counter()
    search = genoxide.Cmaes(weights, restarts="ipop", objective="maximize", seed=seed, **options)
    search.run(Balance(task, network, fitness="damping"), evaluations=30_000, on_generation=go_on)
    seconds = time.perf_counter() - began
    return (seconds, seconds - testing) if solved else (math.inf, math.inf)


whole, searching = {}, {}
for name, arrangement in SEARCHES.items():
    for screened in False, True:
        label = f"{name}, screened" if screened else name
        times = [solve(*arrangement, screened, seed) for seed in work["seeds"]]
        whole[label], searching[label] = map(statistics.median, zip(*times, strict=True))
confirmed = sum(task.solved(NEURON.policy(np.array([*own, 1.0]))) for own in work["champions"])
result = {"whole": whole, "searching": searching, "example": whole[EXAMPLE], "confirmed": confirmed}
print(json.dumps(result))

"""Users' own work: task files, `fitness=`, and searches through `Problem`."""

import itertools
import os
import statistics
from pathlib import Path
from unittest import mock

import numpy as np

import neurogen_ros
from benchmarks.common import (
    fastest,
    neurogen,
    one_core,
    perceptrons,
    problem_of,
    say,
    step_rate,
    summary_of,
    timed,
)
from neurogen_ros.formats.shipped import shipped

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
POLE = """
PLANT = "cartpole"
def reward(robot, memory):
    return 1 - abs(robot.x) / 2.4 - abs(robot.force) / 100
"""


def task_files():
    """Steps a second of task files on one core, as a share of the faster built-in task's."""
    for world in "square", "maze":
        rates = {}
        for task in "exploration", "maze", "avoid", EXAMPLES / "fetch_goals.py":
            problem = problem_of("walker", world=world, task=task)
            weights = np.zeros((100, problem.dimension))
            weights.reshape(100, 2, -1)[:, :, [*range(8), -1]] = perceptrons().reshape(100, 2, 9)
            with one_core():
                rates[Path(task).stem], _ = step_rate(problem, weights)
        built_in = max(rates["exploration"], rates["maze"])
        shares = (
            f"{name} {rate / 1e6:.1f} M ({rate / built_in:.0%})" for name, rate in rates.items()
        )
        say(f"{world}: {', '.join(shares)}")
    Path("pole.py").write_text(POLE)
    rates = []
    for task in "balancing", "pole.py":  # at rest, so that no pole falls
        keys = {
            "encoding": "layered",
            "starts": "random",
            "cartpole.spread": 0,
            "layered.hidden": 4,
        }
        problem = problem_of("michel_cartpole", task=task, trials=8, **keys)
        with one_core():
            rates.append(step_rate(problem, np.random.default_rng(0).normal(size=(100, 12)))[0])
    built_in, own = rates
    say(f"cart-pole: {own / 1e6:.0f} M against {built_in / 1e6:.0f} M ({own / built_in:.0%})")


def compiling():
    """Seconds that compiling adds to a command with a task file."""
    Path("mine.py").write_text(shipped("task")["avoid"].read_text())

    def seconds(task="mine.py"):
        return timed(lambda: neurogen("evolve", "walker", task=task, generations=1, report=False))[
            0
        ]

    with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(Path("cache").resolve())):
        first = seconds()
        again = statistics.median(seconds() for _ in range(3))
        Path("mine.py").write_text(Path("mine.py").read_text() + "# edited\n")
        say(f"with an empty cache: {first - again:.1f}; after an edit: {seconds() - again:.1f}")
        say(f"the whole command: {first:.1f} at first, and then {again:.1f}")


def task_routes():
    """Seconds of search for `walker`'s 100 generations, with a task file and without."""
    for route, task in itertools.product(("local", "service"), ("exploration", "avoid")):
        neurogen("evolve", "walker", task=task, evaluation=route, report=False, out=route + task)
        say(f"{task} by {route}: {summary_of(route + task)['seconds']:.2f}")

    def avoid(trials):
        total = 0
        for trial in trials:
            left, right = trial["left"] / 12, trial["right"] / 12
            near = np.max([trial[f"ir{n}"] for n in range(8)], axis=0) / 1023
            total += (
                (abs(left) + abs(right)) * (1 - (abs(left - right) / 2) ** 0.5) * (1 - near)
            ).sum()
        return total / 2 / len(trials)

    seconds = neurogen_ros.evolve("walker", fitness=avoid, report=False).summary["seconds"]
    say(f"the same reward as fitness=: {seconds:.2f}")


def problem():
    """`Problem.evaluate` on 2,048 new vectors, against the simulator on their ready networks."""
    rng = np.random.default_rng(0)
    for workers, steps in itertools.product((1, 2), (3000, 1000, 250, 100)):
        own = neurogen_ros.Problem("explore", world="rooms", trials=1, steps=steps, workers=workers)
        batches = rng.normal(size=(16, 2048, own.dimension))
        ready = [own.decode(own.encoding.from_vectors(batch)).pruned() for batch in batches]
        trials, vectors, networks = own.task.trials("training"), iter(batches), iter(ready)

        def evaluate():
            result = own.evaluate(next(vectors))
            return result["fitness"], result["x"], result["y"]

        whole, _ = fastest(evaluate)
        alone, _ = fastest(lambda: own.evaluator.simulator(next(networks), trials))
        say(
            f"{steps} steps on {workers} cores: {2048 / whole:,.0f} evaluations/s, "
            f"{alone / whole:.0%} of the simulator's"
        )
    calls = [timed(lambda: own.evaluate(vector)["x"])[0] for vector in batches[-1, :1000]]
    median, worst = np.percentile(calls, (50, 99)) * 1000
    say(f"one vector for 100 steps: {median:.2f} ms, and {worst:.2f} at the 99th percentile")


BENCHMARKS = task_files, compiling, task_routes, problem

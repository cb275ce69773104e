"""Timing, pinning and starting our commands."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from neurogen_ros.compiled.workers import Workers
from neurogen_ros.encodings import make_encoding
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.tasks import make_task
from neurogen_ros.tasks.simulator import Simulator

SEEDS = range(1, 11)
REPEATS = 15  # a rate is the best of these, after a call that compiles: ours and the peers' alike


def say(text):
    print(f"  {text}", flush=True)


def timed(function):
    began = time.perf_counter()
    result = function()
    return time.perf_counter() - began, result


def fastest(function, repeats=REPEATS):
    return min((timed(function) for _ in range(repeats)), key=lambda pair: pair[0])


@contextlib.contextmanager
def one_core():
    """Pin this thread, and whatever it starts, to one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def parts(experiment, **keys):
    """Return a one-worker simulator and an encoding."""
    task = make_task(load_settings(experiment, keys))
    return Simulator(task, Workers(1)), make_encoding(task.experiment, task.inputs, task.ports)


def step_rate(simulator, encoding, weights):
    """Return the steps simulated a second, from genomes to fitness, and those in one batch."""
    genomes, trials = encoding.from_vectors(weights), simulator.task.trials("training")

    def evaluate():
        outcomes = simulator(encoding.decode(genomes).pruned()[0], trials)
        simulator.task.fitness(outcomes)
        return int(outcomes["steps"].sum())

    evaluate()  # compiles
    seconds, steps = fastest(evaluate)
    return steps / seconds, steps


def perceptrons():
    """Return 100 random sets of weights, with a forward bias so that the robots meet walls."""
    weights = np.random.default_rng(0).uniform(-3, 3, (100, 18))
    weights[:, [8, 17]] = np.abs(weights[:, [8, 17]])
    return weights


def start(*words, program=(sys.executable, "-m", "neurogen_ros.cli"), **keys):
    """Start `neurogen`, in a process group of its own, as a shell would."""
    command = [*program, *words]
    command += [f"{key}:={value}" for key, value in keys.items()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, stdin=subprocess.DEVNULL, process_group=0, **pipes)


def neurogen(*words, **keys):
    """Run `neurogen` to its end, and return what it printed."""
    process = start(*words, **keys)
    out, errors = process.communicate()
    if process.returncode:
        raise RuntimeError(errors)
    return out


def summary_of(folder):
    return json.loads(Path(folder, "summary.json").read_text())

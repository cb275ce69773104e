"""Timing, pinning and starting our commands."""

import contextlib
import itertools
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from neurogen_ros import Problem
from neurogen_ros.settings.study import load_study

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


def problem_of(experiment, **keys):
    """Return a problem with one worker."""
    return Problem(experiment, workers=1, **keys)


def step_rate(problem, weights):
    """Return the steps simulated a second, from vectors to fitness, and those in one batch."""
    generations = itertools.count()  # new trials each time, so that nothing is remembered
    seconds, result = fastest(lambda: problem.evaluate(weights, generation=next(generations)))
    steps = int(result.by_trial["steps"].sum())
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


def variant_file(name):
    """Write a variant of the study `growth` as an experiment."""
    Path("variant.yaml").write_text(load_study("growth", {}).variants[name].to_yaml())
    return "variant.yaml"

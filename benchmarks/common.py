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
from PIL import Image
from scipy.ndimage import gaussian_filter

from neurogen_ros import Problem
from neurogen_ros.settings.study import load_study

BLOBS = {"blobs": 0.12, "rooms": 0.4}  # m over which a map's noise is smoothed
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


def saved_map(name, resolution, side=10):
    """Write a square map: scattered single pixels, blobs over a fifth of it, or larger blobs."""
    shape, rng = (round(side / resolution),) * 2, np.random.default_rng(1)
    if name == "scattered":
        solid = rng.random(shape) < 0.04
    else:
        field = gaussian_filter(rng.normal(size=shape), BLOBS[name] / resolution)
        solid = field > np.quantile(field, 0.8)
    Image.fromarray(np.where(solid, 0, 254).astype(np.uint8)).save("map.pgm")
    keys = f"resolution: {resolution}\norigin: [0, 0, 0]\nnegate: 0\n"
    Path("map.yaml").write_text(
        f"image: map.pgm\n{keys}occupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )
    return "map.yaml"


def given_maps():
    """Return the maps that MAPS names, or else the shipped world that `roam` never trains in."""
    return os.environ.get("MAPS", "flat").split(os.pathsep)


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

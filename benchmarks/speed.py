"""Our own speed and memory: growth, maps, cores and whole commands."""

import os
import shutil
import statistics
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np
import psutil

import neurogen_ros
from benchmarks.common import (
    REPEATS,
    SEEDS,
    fastest,
    neurogen,
    one_core,
    perceptrons,
    problem_of,
    saved_map,
    say,
    start,
    step_rate,
    timed,
)


def peak_megabytes(process):
    """Wait for a command, and return the most memory that any one of its processes held."""
    peak = 0
    while process.poll() is None:
        peak = max([peak, *resident(process)])
        time.sleep(0.02)
    return peak


def resident(process):
    try:
        family = [
            psutil.Process(process.pid),
            *psutil.Process(process.pid).children(recursive=True),
        ]
        return [member.memory_info().rss / 1e6 for member in family]
    except psutil.Error:
        return []


def growth():
    """Random chromosomes grown a second on one core. None is grown twice."""
    cases = {
        "robot, 16 genes": ("michel_maze", {}),
        "robot, 160 genes": ("michel_maze", {"growth.genes": 160}),
        "robot, ten times the area": ("michel_maze", {"growth": {"width": 121, "height": 88}}),
        "cart-pole, 16 genes": ("michel_cartpole", {}),
    }
    for sensors, robot in (8, "khepera1"), (16, "ring16"), (48, "ring48"):
        cases[f"{sensors} sensors, graded"] = "maze", {"robot": robot}
    for name, (experiment, keys) in cases.items():
        encoding, rng = problem_of(experiment, **keys).encoding, np.random.default_rng(1)
        batches = [encoding.random(1000, rng) for _ in range(REPEATS)]
        with one_core():
            seconds, _ = fastest(lambda: encoding.decode(batches.pop()).pruned())
        say(f"{name}: {1000 / seconds:,.0f}")


def maps():
    """A step in 10 m x 10 m maps against one in the maze, from 32 starts, and their loading."""

    def rate_in(world):
        loading, problem = timed(lambda: problem_of("walker", world=world, trials=32))
        with one_core():
            rate, _ = step_rate(problem, perceptrons())
        return loading, rate, len(problem.task.plant.arenas[0].segments) // 2

    _, maze, _ = rate_in("maze")
    say(f"maze: {maze / 1e6:.0f} million steps/s")
    for name, resolution in (
        ("scattered", 0.05),
        ("blobs", 0.05),
        ("blobs", 0.025),
        ("blobs", 0.02),
        ("blobs", 0.01),
    ):
        loading, rate, pieces = rate_in(saved_map(name, resolution))
        memory = peak_megabytes(start("score", "explore", world="map.yaml", trials=32))
        say(
            f"{name} at {resolution} m, {pieces} pieces: {maze / rate:.2f}x the cost; "
            f"loads in {loading:.2f} s, {memory:.0f} MB"
        )


def search_seconds(experiment, **keys):
    return min(
        neurogen_ros.evolve(experiment, report=False, **keys).summary["seconds"] for _ in range(3)
    )


def cores():
    """Seconds of search on one core and on two."""
    for experiment in "walker", "maze":
        one, two = (search_seconds(experiment, workers=workers) for workers in (1, 2))
        say(f"{experiment}: {one:.2f} and {two:.2f} s: {one / two:.2f}x")


def commands():
    """Whole commands, as the median of five, and the memory of the default run."""
    neurogen("evolve", out="usual")
    for words in (
        "--help", "evolve --help", "score maze", "score cartpole",
        "evolve generations:=1 report:=false", "evolve walker",
        "evolve walker report:=false", "report usual",
    ):  # fmt: skip
        times = [timed(lambda: neurogen(*words.split()))[0] for _ in range(5)]
        say(f"{words}: {statistics.median(times):.2f} s")
    process = start("evolve", evaluation="service", out="default")
    waited, _ = timed(
        lambda: next(line for line in process.stderr if line.startswith("generation"))
    )
    say(
        f"nodes to the first generation: {waited:.2f} s; largest process: "
        f"{peak_megabytes(process):.0f} MB"
    )
    say(f"its report: {Path('default/report.html').stat().st_size / 1e6:.1f} MB")
    say(f"study walker: {timed(lambda: neurogen('study', 'walker'))[0]:.1f} s")


def launch():
    """Seconds from Enter to exit for the default run through nodes, in five seeds, and cold."""
    programs = {"neurogen": (sys.executable, "-m", "neurogen_ros.cli", "evolve")}
    if shutil.which("ros2"):  # and the workspace is sourced
        programs["ros2 launch"] = "ros2", "launch", "neurogen_ros", "evolve.launch.py"
    for name, program in programs.items():

        def seconds(seed):
            return timed(lambda: neurogen(program=program, evaluation="service", seed=seed))[0]

        with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(Path(name).resolve())):
            cold, *warm = map(seconds, [1, *SEEDS[:5]])
        say(f"{name}: {', '.join(f'{own:.1f}' for own in warm)} (target 8)")
        say(f"  the first, with nothing compiled: {cold - warm[0]:.1f} more (target 15)")


BENCHMARKS = growth, maps, cores, commands, launch

"""Our own speed and memory: growth, maps, cores, scaling and whole commands."""

import os
import statistics
import time
from pathlib import Path

import numpy as np
import psutil
from PIL import Image
from scipy.ndimage import gaussian_filter

import neurogen_ros
from benchmarks.common import (
    fastest,
    neurogen,
    one_core,
    perceptrons,
    problem_of,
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
    """Random chromosomes grown a second on one core."""
    cases = {
        "robot, 16 genes": ("michel_maze", {}),
        "robot, 160 genes": ("michel_maze", {"genes": 160}),
        "robot, ten times the area": ("michel_maze", {"width": 121, "height": 88}),
        "cart-pole, 16 genes": ("michel_cartpole", {}),
    }
    for name, (experiment, keys) in cases.items():
        encoding = problem_of(experiment, growth=keys).encoding
        genomes = encoding.random(2000, np.random.default_rng(0))
        with one_core():
            seconds, _ = fastest(lambda: encoding.decode(genomes).pruned(), 5)
        say(f"{name}: {2000 / seconds:,.0f}")


def saved_map(name, resolution):
    """Write a 10 m x 10 m map: scattered single pixels, or smooth blobs over a fifth of it."""
    shape, rng = (round(10 / resolution),) * 2, np.random.default_rng(1)
    if name == "scattered":
        solid = rng.random(shape) < 0.04
    else:
        field = gaussian_filter(rng.normal(size=shape), 0.12 / resolution)
        solid = field > np.quantile(field, 0.8)
    Image.fromarray(np.where(solid, 0, 254).astype(np.uint8)).save("map.pgm")
    keys = f"resolution: {resolution}\norigin: [0, 0, 0]\nnegate: 0\n"
    Path("map.yaml").write_text(
        f"image: map.pgm\n{keys}occupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )
    return "map.yaml"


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


def scaling():
    """The time taken by ten times the population, the trials or the steps."""
    for experiment, usual in ("walker", (100, 8, 1000)), ("michel_maze", (100, 1, 600)):
        base = search_seconds(experiment, generations=30)
        ratios = [
            f"{key} {search_seconds(experiment, generations=30, **{key: 10 * value}) / base:.1f}x"
            for key, value in zip(("population", "trials", "steps"), usual, strict=True)
        ]
        say(f"{experiment}: {', '.join(ratios)}")


def commands():
    """Whole commands, as the median of five, and the memory of the default run."""
    cache = {"NUMBA_CACHE_DIR": str(Path("cache").resolve())}
    os.environ.update(cache)
    first, _ = timed(lambda: neurogen("evolve", generations=1, evaluation="service", out="cold"))
    del os.environ["NUMBA_CACHE_DIR"]
    say(f"one generation through nodes, compiling everything first: {first:.1f} s")
    for words in (
        "--help", "evolve --help", "score maze", "score cartpole",
        "evolve generations:=1 report:=false", "evolve walker",
        "evolve walker report:=false", "report cold",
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


BENCHMARKS = growth, maps, cores, scaling, commands

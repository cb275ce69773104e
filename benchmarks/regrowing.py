"""Champions of `maze` on bodies that they never met: regrown, or with their weights resampled."""

from pathlib import Path

import numpy as np

import neurogen_ros
from benchmarks.common import SEEDS, say, variant_file
from neurogen_ros.encodings.neurogenesis.layouts import cell_sizes
from neurogen_ros.formats.documents import dump_yaml


def unconsulted_body():
    """Write a robot that played no part in designing growth: a Khepera II with 22 sensors."""
    profile = neurogen_ros.load(robot="khepera2").settings.robot.model_dump(mode="json")
    sensors = [profile["sensors"][0] | {"bearing": own} for own in range(-168, 180, 16)]
    Path("ring22.yaml").write_text(dump_yaml(profile | {"model": "ring22", "sensors": sensors}))
    return "ring22.yaml"


def interpolated(new, old, weights):
    return np.interp(new, old, weights, period=360)


def nearest(new, old, weights):
    """Take the nearest sensor's weight, or none if that is over 30 degrees away."""
    apart = np.abs((new[:, None] - old + 180) % 360 - 180)
    return weights[apart.argmin(axis=1)] * (apart.min(axis=1) <= 30)


def resampled(champion, experiment, robot, method):
    """Carry a perceptron over by bearing. Crowded sensors share their weight, as grown ones do."""

    def sensors(problem):
        bearings = [own.bearing for own in problem.settings.robots[0].sensors]
        sizes = cell_sizes(problem.encoding.frame, problem.task.ports)
        return np.array(bearings), sizes[: len(bearings)]

    own = neurogen_ros.Problem(experiment)
    other = neurogen_ros.Problem(experiment, robot=robot, seed=champion.settings.seed)
    (old, old_sizes), (new, new_sizes) = sensors(own), sensors(other)
    wheels = [
        [*method(new, old, weights[:-1] / old_sizes) * new_sizes, weights[-1]]
        for weights in np.reshape(champion.genome, (2, -1))
    ]
    return other.champion(np.ravel(wheels))


def judge(name, champions_on):
    """Say how many make 8 laps, 90% contact-free, on each body and on the first three."""
    passes = []
    for robot in "epuck", "ring16", "ring48", unconsulted_body():
        scores = [champion.score() for champion in champions_on(robot)]
        passes.append([own["laps"] >= 8 and own["contact_free"] >= 0.9 for own in scores])
        laps = np.median([own["laps"] for own in scores])
        say(f"{name}, {robot}: {sum(passes[-1])} of {len(scores)}, median {laps:.1f} laps")
    on_all = np.all(passes[:3], axis=0)
    say(f"{name}, on all three: {on_all.sum()}; of the first ten seeds, {on_all[:10].sum()}")


def regrowing():
    """Seeds 1-30 of the default run and of the direct network, over 20 starts of 10,000 steps."""
    seeds, direct = range(1, 3 * len(SEEDS) + 1), variant_file("maze, direct")
    grown = [neurogen_ros.evolve(seed=seed, report=False).folder for seed in seeds]
    judge(
        "regrown", lambda robot: [neurogen_ros.load(run, robot=robot, regrow=True) for run in grown]
    )
    champions = [neurogen_ros.evolve(direct, seed=seed, report=False).champion for seed in seeds]
    for method in interpolated, nearest:
        judge(
            f"direct, {method.__name__}",
            lambda robot: [resampled(own, direct, robot, method) for own in champions],
        )


BENCHMARKS = (regrowing,)

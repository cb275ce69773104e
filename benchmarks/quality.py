"""What the experiments reach with default settings, over seeds 1-10."""

import statistics

import neurogen_ros
from benchmarks.common import SEEDS, neurogen, say, summary_of, timed

# What growth is measured against: a fixed shape whose genome is its weights, searched as in
# `explore`. The task, the trials and the budget of generations stay the experiment's own.
DIRECT = {
    "encoding": "layered",
    "layered.genome": "floats",
    "layered.recurrent": "true",
    "layered.max_weight": 100,
    "search": "cmaes",
    "cmaes.sigma": 0.5,
    "population": 48,
}


def runs(experiment, **keys):
    """Evolve each seed by the whole command, and return the summaries."""
    seconds = [
        timed(lambda: neurogen("evolve", experiment, seed=s, out=s, **keys))[0] for s in SEEDS
    ]
    row("seconds", seconds)
    summaries = [summary_of(str(seed)) for seed in SEEDS]
    row("evaluations", [summary["evaluations"] for summary in summaries])
    return summaries


def row(name, values):
    say(f"{name}: median {statistics.median(values):.6g} of {' '.join(f'{v:.6g}' for v in values)}")


def maze(**keys):
    """Laps and contacts over 20 unseen starts of 10,000 steps."""
    summaries = runs("maze", **keys)
    say(f"met the target: {sum(s['solved'] for s in summaries)} of 10")
    scores = [summary["held_out"] for summary in summaries]
    for name in "laps", "contact_free":
        row(name, [score[name] for score in scores])
    say(f"reliable: {sum(s['laps'] >= 10 and s['contact_free'] >= 0.95 for s in scores)} of 10")


def direct_maze():
    """`maze` with a direct network: no hidden neurons, and recurrent links between the outputs."""
    maze(**DIRECT)


def solving(experiment):
    summaries = runs(experiment)
    row("evaluations and validations", [s["evaluations"] + s["validations"] for s in summaries])
    row("generalisation", [s["held_out"]["generalisation"] for s in summaries])
    say(f"solved: {sum(s['solved'] for s in summaries)} of 10")


def michel_cartpole():
    """Evaluations to reach 6006."""
    solving("michel_cartpole")


def double_pole():
    """Evaluations to solve."""
    solving("double_pole")


def cartpole(**keys):
    """How many of the 625 starts are balanced."""
    row("generalisation", [s["held_out"]["generalisation"] for s in runs("cartpole", **keys)])


def direct_cartpole():
    """`cartpole` with a direct network, and no reward for links."""
    # The most hidden neurons that growth may make there, updated once a step as grown ones are.
    shape = {"layered.hidden": 3, "layered.shortcuts": "true", "sweeps": 1}
    cartpole(**DIRECT, **shape, link_cost=0)


def explore():
    """Mean coverage over 100 starts of 3,000 steps, in worlds that it never trained in."""
    runs("explore")
    for world in "unfamiliar", "pillars", "rooms", "horseshoe":
        champions = (
            neurogen_ros.load(str(seed), world=world, trials=100, steps=3000) for seed in SEEDS
        )
        row(world, [round(champion.score()["coverage"], 3) for champion in champions])


BENCHMARKS = maze, direct_maze, michel_cartpole, double_pole, cartpole, direct_cartpole, explore

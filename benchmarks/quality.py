"""What the experiments reach with default settings, over seeds 1-10."""

import statistics

import neurogen_ros
from benchmarks.common import SEEDS, neurogen, say, summary_of, timed


def runs(experiment):
    """Evolve each seed by the whole command, and return the summaries."""
    seconds = [timed(lambda s=s: neurogen("evolve", experiment, seed=s, out=s))[0] for s in SEEDS]
    row("seconds", seconds)
    return [summary_of(str(seed)) for seed in SEEDS]


def row(name, values):
    say(f"{name}: median {statistics.median(values):.5g} of {' '.join(f'{v:.5g}' for v in values)}")


def maze():
    """Laps and contacts over 20 unseen starts of 10,000 steps."""
    scores = [summary["held_out"] for summary in runs("maze")]
    for name in "laps", "contact_free":
        row(name, [score[name] for score in scores])
    say(f"reliable: {sum(s['laps'] >= 10 and s['contact_free'] >= 0.95 for s in scores)} of 10")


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


def cartpole():
    """How many of the 625 starts are balanced."""
    row("generalisation", [summary["held_out"]["generalisation"] for summary in runs("cartpole")])


def explore():
    """Mean coverage over 100 starts of 3,000 steps, in worlds that it never trained in."""
    runs("explore")
    for world in "unfamiliar", "pillars", "rooms", "horseshoe":
        champions = (
            neurogen_ros.load(str(seed), world=world, trials=100, steps=3000) for seed in SEEDS
        )
        row(world, [round(champion.score()["coverage"], 3) for champion in champions])


BENCHMARKS = maze, michel_cartpole, double_pole, cartpole, explore

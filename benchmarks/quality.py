"""What the experiments reach with default settings, over seeds 1-10 unless said."""

import statistics

import neurogen_ros
from benchmarks.common import SEEDS, neurogen, say, summary_of, timed, variant_file


def runs(experiment, seeds=SEEDS, **keys):
    """Evolve each seed by the whole command, and return the summaries."""
    neurogen("evolve", experiment, **keys | {"generations": 1})  # compiles
    seconds = [
        timed(lambda: neurogen("evolve", experiment, seed=s, out=s, **keys))[0] for s in seeds
    ]
    row("seconds", seconds)
    summaries = [summary_of(str(seed)) for seed in seeds]
    row("seconds of search", [summary["seconds"] for summary in summaries])
    row("evaluations", [summary["evaluations"] for summary in summaries])
    say(f"met the target: {sum(s['solved'] for s in summaries)} of {len(seeds)}")
    return summaries


def row(name, values):
    say(f"{name}: median {statistics.median(values):.6g} of {' '.join(f'{v:.6g}' for v in values)}")


def held_out(summaries, *names):
    for name in names:
        row(name, [summary["held_out"][name] for summary in summaries])


def maze(experiment="maze"):
    """Seeds 1-30: laps and contacts over 20 unseen starts of 10,000 steps."""
    held_out(runs(experiment, range(1, 31)), "laps", "contact_free")


def direct_maze():
    """The same for the direct network of the study `growth`."""
    maze(variant_file("maze, direct"))


def solving(experiment, **keys):
    summaries = runs(experiment, **keys)
    row("evaluations and validations", [s["evaluations"] + s["validations"] for s in summaries])
    held_out(summaries, "generalisation")


def michel_cartpole():
    """Evaluations to reach 6006."""
    solving("michel_cartpole")


def double_pole():
    """Evaluations to solve."""
    solving("double_pole")


def grown_double_pole():
    """The same, with `encoding:=grown`."""
    solving("double_pole", encoding="grown")


def cartpole():
    """How many of the 625 starts are balanced."""
    held_out(runs("cartpole"), "generalisation")


def t_maze():
    """The share of 1,000 unseen trials that end in the right arm."""
    held_out(runs("t_maze"), "correct")


def stateless_t_maze():
    """The same for the study's direct network, with no recurrent link and so no state."""
    keys = {"layered.recurrent": "false", "sweeps": 2, "generations": 1000}
    held_out(runs(variant_file("t_maze, direct"), **keys), "correct")


def homing():
    """The share of 1,000 unseen trials in which the robot is alive at the end."""
    held_out(runs("homing"), "alive", "contact_free")


def explore():
    """Mean coverage over 100 starts of 3,000 steps, in worlds that it never trained in."""
    runs("explore")
    for world in "unfamiliar", "pillars", "rooms", "horseshoe":
        champions = (
            neurogen_ros.load(str(seed), world=world, trials=100, steps=3000) for seed in SEEDS
        )
        row(world, [round(champion.score()["coverage"], 3) for champion in champions])


BENCHMARKS = (
    maze,
    direct_maze,
    michel_cartpole,
    double_pole,
    grown_double_pole,
    cartpole,
    t_maze,
    stateless_t_maze,
    homing,
    explore,
)

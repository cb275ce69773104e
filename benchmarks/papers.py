"""The papers' claims about the course of a run, tested on the studies' `history.csv` files."""

import json
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.common import neurogen, say
from neurogen_ros.runs.study import run_folder

PLATEAUS = {"perceptron": 80, "clocks": 40, "hidden": 20}  # generations, in Walker's figure 6
WINDOW = 10  # generations that are averaged, since each has starts of its own


def histories(study, **keys):
    """Run a study, and return the history of each run of each variant."""
    neurogen("study", study, out=study, report="false", **keys)
    stored = json.loads(Path(study, "study.json").read_text())
    return {
        name: [
            np.genfromtxt(
                run_folder(Path(study), number, seed) / "history.csv", delimiter=",", names=True
            )
            for seed in range(1, stored["seeds"] + 1)
        ]
        for number, name in enumerate(stored["variants"])
    }


def interval(name, values, digits=0):
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    say(f"  {name}: {np.mean(values):.{digits}f} [{low:.{digits}f}, {high:.{digits}f}]")


def plateaus():
    """Walker's figure 6: when the population's mean fitness stops rising, over 20 seeds."""
    for variant, runs in histories("walker", seeds=20).items():
        fitness, claimed = np.array([run["mean"] for run in runs]), PLATEAUS[variant.split()[0]]
        # Column g is the mean of generations g + 1 to g + WINDOW.
        smooth = np.lib.stride_tricks.sliding_window_view(fitness, WINDOW, axis=1).mean(axis=2)
        first, last = fitness[:, :1], smooth[:, -1:]
        reached = np.argmax(smooth - first >= 0.9 * (last - first), axis=1) + WINDOW // 2
        say(variant)
        interval("generation that reaches 90% of the run's gain", reached)
        then = smooth[:, claimed - WINDOW // 2]
        later = (last[:, 0] - then) / then.mean()
        interval(f"gain in % from generation {claimed} to the last {WINDOW}", 100 * later, 1)


def chromosomes():
    """Michel's figure 8: the population's mean number of genes on the cart-pole, over 10 seeds."""
    for variant, runs in histories("michel_cartpole").items():
        genes = [run["mean_length"] for run in runs]
        say(f"{variant}: {genes[0][0]:.0f} genes at first")
        interval("at the most", [own.max() for own in genes])
        interval("at the end", [own[-1] for own in genes])
        say(f"  each at the end: {' '.join(f'{own[-1]:.0f}' for own in genes)}")
        ranks = [stats.spearmanr(run["mean_length"], run["mean"]).statistic for run in runs]
        interval("rank correlation with mean fitness, over a run's generations", ranks, 2)


BENCHMARKS = plateaus, chromosomes

"""Kill runs at random times, and resume them."""

import os
import random
import signal
import subprocess
import time
from pathlib import Path

from benchmarks.common import neurogen, say, start, timed

RUNS = {  # each is a few seconds of search, with several checkpoints
    "steady_state": ("michel_maze", {"generations": 8000, "restart_after": 500}),
    "truncation": ("walker", {"generations": 1200}),
    "cmaes": ("explore", {"generations": 100}),
    "tuned": ("cartpole", {"generations": 700}),
}
BRIEF = {"trials": 1, "steps": 1, "validation.trials": 1, "validation.steps": 1, "target": "null"}
LONG_RUNS = {  # very many generations, and the largest states
    "steady_state": ("michel_maze", {"generations": 20_000}),
    "steady_state, 10,000 genomes of 256 genes": (
        "michel_maze",
        {"generations": 3, "population": 10_000, "growth.genes": 256},
    ),
    "truncation": ("walker", {"generations": 100_000}),
    "cmaes, 222 weights": ("explore", {"generations": 1500, "layered.hidden": 10, "steps": 100}),
    "cmaes, 990 weights": ("explore", {"generations": 20, "layered.hidden": 26, "population": 24}),
    "tuned": ("cartpole", {"generations": 5000, "tuned.tuning": 10**6, "steps": 200}),
}


def kept(folder):
    return [Path(folder, name).read_bytes() for name in ("history.csv", "champion.json")]


def kills():
    """At least 50 SIGKILLs, among SIGINTs and SIGTERMs, over the four searches."""
    rng, total = random.Random(1), 0
    for search, (experiment, keys) in RUNS.items():
        keys |= {"report": False}
        neurogen("evolve", experiment, out=search, **keys)
        blows, slowest, folders = [], 0.0, []
        while blows.count(signal.SIGKILL) < 13:
            folders.append(f"{search}{len(folders)}")
            while not Path(folders[-1], "summary.json").exists():
                process = start("evolve", experiment, out=folders[-1], resume=True, **keys)
                try:
                    process.wait(rng.uniform(0.1, 3.5))
                except subprocess.TimeoutExpired:
                    blows.append(
                        rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
                    )
                    os.killpg(process.pid, blows[-1])
                seconds, (_, errors) = timed(process.communicate)
                slowest = max(slowest, seconds)
                assert "Traceback" not in errors and "error" not in errors, errors  # noqa: PT018
        equal = sum(kept(folder) == kept(search) for folder in folders)
        total += blows.count(signal.SIGKILL)
        say(
            f"{search}: {equal} of {len(folders)} runs equal, after {len(blows)} blows; "
            f"slowest end {slowest:.2f} s"
        )
    say(f"{total} of the blows were SIGKILL")


def resuming():
    """What one more generation of a long run costs, over a new run of one generation."""
    for number, (name, (experiment, keys)) in enumerate(LONG_RUNS.items()):
        keys = BRIEF | keys | {"restart_after": "null", "report": False}
        long, _ = timed(lambda: neurogen("evolve", experiment, out=number, **keys))
        new, _ = timed(lambda: neurogen("evolve", experiment, **keys | {"generations": 1}))
        more = {"generations": keys["generations"] + 1, "report": False}
        resumed, _ = timed(lambda: neurogen("evolve", out=number, resume=True, **more))
        say(f"{name}: {resumed - new:+.2f} s, after a run of {long:.0f} s")


def interrupts():
    """Seconds to end after Ctrl-C at each half second of a first start, which is compiling."""
    times = []
    for delay in range(1, 16):
        os.environ["NUMBA_CACHE_DIR"] = str(Path(f"cache{delay}").resolve())
        process = start("evolve", evaluation="service" if delay % 2 else "local")
        del os.environ["NUMBA_CACHE_DIR"]
        time.sleep(delay / 2)
        os.killpg(process.pid, signal.SIGINT)
        seconds, (_, errors) = timed(process.communicate)
        assert "Traceback" not in errors, errors
        times.append(seconds)
    say(f"slowest: {max(times):.2f}")


BENCHMARKS = kills, resuming, interrupts

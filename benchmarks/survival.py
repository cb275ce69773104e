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
    "tuned": ("maze", {"generations": 400, "target": "null"}),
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


BENCHMARKS = kills, interrupts

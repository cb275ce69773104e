"""How time and memory grow with the work, through whole commands."""

import sys
from pathlib import Path

import numpy as np

from benchmarks.common import neurogen, saved_map, say, timed
from neurogen_ros.formats.documents import dump_yaml

# A child's peak counts its parent's size at the fork, so a small process has to start the command.
REPORT_PEAK = """import resource, subprocess, sys
subprocess.check_call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def cost(*words, repeats=3, **keys):
    """Return a command's seconds, and the megabytes of its largest process, at their least."""

    def once():
        program = sys.executable, "-c", REPORT_PEAK, sys.executable, "-m", "neurogen_ros.cli"
        return int(neurogen(*words, program=program, **keys).split()[-1]) / 1000

    return np.min([timed(once) for _ in range(repeats)], axis=0)


def ring(sensors):
    """Write a robot with so many range sensors."""
    bearings = np.linspace(-180, 180, sensors, endpoint=False).tolist()
    body = {"model": "ring", "diameter": 0.055, "wheel_separation": 0.053}
    body["sensors"] = [{"kind": "range", "bearing": b, "beam": 6, "reach": 0.05} for b in bearings]
    Path(f"ring{sensors}.yaml").write_text(dump_yaml(body))
    return f"ring{sensors}.yaml"


def compare(name, usual, tenfold):
    (seconds, size), (more_seconds, more_size) = usual, tenfold
    say(
        f"{name}: {seconds:.1f} s and {size:.0f} MB, then {more_seconds:.1f} s and "
        f"{more_size:.0f} MB: {more_seconds / seconds:.1f}x and {more_size / size:.1f}x"
    )


def scaling():
    """Whole commands at their usual size, and at ten times that."""
    say(f"of which starting and the report: {cost('evolve', 'walker', generations=1)[0]:.1f} s")
    for label, experiment in (
        ("walker", {}),
        ("grown", {"encoding": "grown", "search": "steady_state"}),
    ):
        keys = experiment | {"generations": 100}
        usual = cost("evolve", "walker", **keys)
        for key, value in {"population": 100, "trials": 8, "steps": 1000}.items():
            compare(f"{label}, {key}", usual, cost("evolve", "walker", **keys, **{key: 10 * value}))
        compare(
            f"{label}, sensors", *(cost("evolve", "walker", robot=ring(n), **keys) for n in (6, 60))
        )
    for robot in "khepera1", "turtlebot3":
        keys = {"robot": robot, "generations": 3, "exploration.cell": 0.5}
        maps = (saved_map("rooms", 0.05, side) for side in (10, 10 * 10**0.5))
        compare(
            f"{robot}, map area", *(cost("evolve", "walker", world=own, **keys) for own in maps)
        )
    keys = {"speed": 0, "record": True, "repeats": 1}
    compare("recording a bag", *(cost("run", duration=n, out=n, **keys) for n in (360, 3600)))
    compare("its report", *(cost("report", f"{n}/bag") for n in (360, 3600)))


BENCHMARKS = (scaling,)

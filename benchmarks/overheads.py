"""What the searches and the service route leave of the simulator's rate."""

import statistics
import time
from unittest import mock

import neurogen_ros
from benchmarks.common import neurogen, say, summary_of, timed
from neurogen_ros.tasks.simulator import Simulator

SIZE = {"trials": 8, "steps": 1000, "report": False}
WEIGHTS_222 = {"clocks": True, "layered.hidden": 10, "layered.recurrent": True}
FLOATS = {"layered.genome": "floats"}
GROWN = {"encoding": "grown"}
TABLE = GROWN | {"growth.weights": "table"}
SEARCHES = {
    "truncation, 18 weights": {},
    "truncation, 222 weights": WEIGHTS_222,
    "truncation, grown": TABLE | {"search": "truncation"},
    "steady_state, 222 weights": WEIGHTS_222 | {"search": "steady_state"},
    "steady_state, grown": TABLE | {"search": "steady_state"},
    "steady_state, grown and graded": GROWN | {"search": "steady_state"},
    "cmaes, 18 weights": FLOATS | {"search": "cmaes"},
    "cmaes, 222 weights": FLOATS | WEIGHTS_222 | {"search": "cmaes"},
    "cmaes, 222 weights, 20 at once": FLOATS | WEIGHTS_222 | {"search": "cmaes", "population": 20},
    "tuned, grown and graded": GROWN,
}
ROUTED = {
    "exploration": {},
    "the task file avoid": {"task": "avoid"},
    "a lidar": {"robot": "turtlebot3", "world": "cafe", "generations": 10},
    "cmaes, 222 weights": SEARCHES["cmaes, 222 weights"] | {"generations": 50},
}


def simulating_share(**keys):
    """Return the share of a search's time that the simulator's loop takes."""
    run, spent = Simulator._run, []

    def timed_run(self, batch, trials, *arguments):
        seconds, outcomes = timed(lambda: run(self, batch, trials, *arguments))
        spent.append(seconds * (trials.purpose != "held_out"))
        return outcomes

    with mock.patch.object(Simulator, "_run", timed_run):
        summary = neurogen_ros.evolve("walker", **SIZE | keys).summary
    return sum(spent) / summary["seconds"]


def searches():
    """The share of the simulator's rate that each search keeps, at 8 trials of 1,000 steps."""
    for name, keys in SEARCHES.items():
        one, two = (simulating_share(workers=workers, seed=7, **keys) for workers in (1, 2))
        say(f"{name}: {one:.0%} on one core, {two:.0%} on two (target 70%)")


def service_share(experiment, **keys):
    """Return the median of five pairs of runs, which take turns because the machine drifts."""

    def seconds(route):
        out = f"{route}-{time.time()}"
        neurogen("evolve", experiment, evaluation=route, out=out, **{"report": False} | keys)
        return summary_of(out)["seconds"]

    return statistics.median(seconds("local") / seconds("service") for _ in range(5))


def service():
    """The share of `local`'s rate that `service` keeps."""
    for name, keys in ROUTED.items():
        say(f"{name}: {service_share('walker', seed=7, **SIZE | keys):.0%} (target 80%)")
    for experiment in "maze", "michel_maze", "michel_cartpole":
        say(f"{experiment}, as shipped: {service_share(experiment):.0%}")


def late_calls():
    """Milliseconds for a very small generation by service, in a short run and a long one."""
    keys = {"population": 4, "steps": 20, "validation.every": 1000, "report": False}
    for calls in 2000, 20_000:
        neurogen("evolve", "walker", evaluation="service", generations=calls, out=calls, **keys)
        say(f"{calls} generations: {1000 * summary_of(str(calls))['seconds'] / calls:.3f}")


BENCHMARKS = searches, service, late_calls

"""Us and each peer, on the same work and the same core. Each peer has a venv of its own."""

import json
import math
import os
import re
import statistics
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import shapely
from llvmlite.binding import get_host_cpu_features

import neurogen_ros
from benchmarks.common import (
    REPEATS,
    SEEDS,
    given_maps,
    one_core,
    perceptrons,
    problem_of,
    say,
    step_rate,
    timed,
)
from neurogen_ros.tasks.double_pole import DoublePole
from neurogen_ros.tasks.trials import Trials

HERE = Path(__file__).resolve().parent
ENVIRONMENT = {
    k: v for k, v in os.environ.items() if k not in ("_ROS_WHEELS_BOOTSTRAP_COMPLETE", "PYTHONPATH")
}
# Given only a processor's name, numba would still use every feature of this one.
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}


def peer_python(requirements):
    """Return the Python of a venv that has what `peers/<requirements>.txt` lists."""
    venv, wanted = HERE / ".peers" / requirements, HERE / "peers" / f"{requirements}.txt"
    python, installed = venv / "bin" / "python", venv / "installed.txt"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        say(f"installing the peers of {wanted.name}")
        maker = os.environ.get("PEER_PYTHON", sys.executable)  # the pinned JAX needs 3.11 or 3.12
        subprocess.run([maker, "-m", "venv", "--clear", venv], check=True, env=ENVIRONMENT)
        install = [python, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
        subprocess.run([*install, "-r", wanted], check=True, env=ENVIRONMENT)
        installed.write_text(wanted.read_text())
    return python


def peer(name, requirements, /, **work):
    """Run `peers/run_<name>.py` on some work, and return what it measured."""
    python = peer_python(requirements)
    with one_core():
        command = [python, HERE / "peers" / f"run_{name}.py"]
        done = subprocess.run(
            command, input=json.dumps(work), capture_output=True, text=True, env=ENVIRONMENT
        )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def compare_rates(work, ours, theirs, target=None):
    say(
        f"{work}: {ours / 1e6:.3g} against {theirs / 1e6:.3g} million steps/s: "
        f"{ours / theirs:.1f}x" + (f" (target {target}x)" if target else "")
    )


def khepera_rate(world):
    with one_core():
        rate, steps = step_rate(problem_of("walker", world=world), perceptrons())
    assert steps == 800_000
    return rate


def khepera_rate_with_avx2(world):
    """Measure in a new process, because numba chooses its target once."""
    code = f"from benchmarks.versus import khepera_rate; print(khepera_rate({world!r}))"
    command = [sys.executable, "-c", code]
    return float(subprocess.check_output(command, cwd=HERE.parent, env=os.environ | AVX2))


def kheperax():
    """800 Kheperas x 1,000 steps with perceptrons."""
    say("Kheperax is built for GPUs; here it has one CPU core, and is never limited to AVX2")
    say(f"this processor {'has' if get_host_cpu_features().get('avx512f') else 'lacks'} AVX-512")
    for world in "square", "cross":
        task, weights = problem_of("walker", world=world).task, perceptrons()
        corners = np.array(task.plant.arenas[0].world.walls[0])
        walls = np.hstack([corners[:-1], corners[1:]])
        theirs = kheperax_rate(task, walls, weights, steps=1000, reach=0.0275 + 0.035)
        boxed = world == "square"
        compare_rates(world, khepera_rate(world), theirs, boxed and 50)
        compare_rates(
            f"{world}, ours for AVX2", khepera_rate_with_avx2(world), theirs, boxed and 30
        )


def poses_of(task):
    starts = task.starts(task.trials("training"))
    return [task.plant.pose(start["pose"].tolist(), start) for start in starts]


def kheperax_rate(task, walls, weights, **more):
    """Return Kheperax's rate with a task's robot and starts, and a ray for each reading."""
    plant, poses = task.plant, poses_of(task)
    return peer(
        "kheperax",
        "jax",
        repeats=REPEATS,
        walls=walls.tolist(),
        radius=plant.profile.radius,
        stride=plant.max_speed * plant.profile.speed_unit * plant.period,
        bearings=[detector.bearing for detector in plant.profile.detectors],
        weights=np.repeat(weights, len(poses), axis=0).tolist(),
        poses=np.tile(poses, (len(weights), 1)).tolist(),
        **more,
    )["rate"]


def scene_of(plant):
    """Return a plant's one world, as the scripts of other simulators take it."""
    [arena] = plant.arenas
    bounds = shapely.MultiLineString(arena.outlines).bounds
    return arena.world.model_dump(mode="json") | {"bounds": bounds, "period": plant.period}


def lidar():
    """TurtleBot3s with 24 sectors in each of MAPS; the peers have 24 rays, and the same walls."""
    weights = neurogen_ros.load("roam").genome
    weights = weights + np.random.default_rng(0).normal(0, 0.05, (48, len(weights)))
    for world in given_maps():
        problem, name = problem_of("roam", world=world), Path(world).stem
        with one_core():
            ours, _ = step_rate(problem, weights)
        task, outlines = problem.task, problem.task.plant.arenas[0].outlines
        walls = np.concatenate([np.hstack([line[:-1], line[1:]]) for line in outlines])
        # Fewer steps than ours, which change no rate, since it tries every wall in each.
        steps, perceptron = math.ceil(10_000 / len(walls)), weights[:, : 2 * 25]
        theirs = kheperax_rate(task, walls, perceptron, steps=steps, reach=3.5)
        compare_rates(f"{name}, {len(walls)} walls, Kheperax", ours, theirs, 25)
        scene = scene_of(task.plant) | {"start": poses_of(task)[0]}
        theirs = peer("irsim_rate", "irsim", rays=24, steps=200, repeats=REPEATS, **scene)["rate"]
        compare_rates(f"{name}, ir-sim", ours, theirs, 500)


def map_elites():
    """Kheperax's own benchmark, once on each side: EVALUATIONS (default a million), seed 2."""
    evaluations = int(os.environ.get("EVALUATIONS", "1000000"))
    example = [sys.executable, HERE.parent / "examples" / "map_elites.py"]
    with one_core():
        subprocess.check_output([*example, "1"])  # compiles
        command = [*example, str(evaluations), "2"]
        seconds, said = timed(lambda: subprocess.check_output(command, text=True))
    rate = float(re.search(r"at ([\d,]+) a second", said)[1].replace(",", ""))
    filled = re.search(r"[\d.]+%", said)[0]
    say(f"our whole command: {seconds:.1f} s (target 12)")
    theirs = peer("qdax", "jax", batches=math.ceil(evaluations / 2048), seed=2)
    say(
        f"{rate:,.0f} against {theirs['rate']:,.0f} evaluations/s: "
        f"{rate / theirs['rate']:.1f}x (target 40x)"
    )
    say(f"cells filled: {filled} against {theirs['filled']:.1%}")


def gymnax():
    """800 cart-poles x 1,000 steps with recurrent 2-4-1 networks."""
    # Upright and at rest, no pole falls. Neither side's arithmetic depends on the values.
    keys = {
        "layered": {"hidden": 4, "recurrent": True, "genome": "floats"},
        "cartpole": {"spread": 0},
    }
    keys |= {"encoding": "layered", "activation": "tanh", "sweeps": 1, "starts": "random"}
    problem = problem_of("michel_cartpole", trials=8, steps=1000, **keys)
    weights = np.random.default_rng(0).uniform(-1, 1, (100, problem.dimension))
    work = {
        "weights": np.repeat(weights, 8, axis=0).tolist(),
        "starts": np.zeros((800, 4)).tolist(),
    }
    theirs = peer("gymnax", "jax", steps=1000, repeats=REPEATS, **work)
    with one_core():
        rate, steps = step_rate(problem, weights)
    assert steps == 800_000
    compare_rates("cart-poles", rate, theirs["rate"], 4)


def solved_runs(experiment, **keys):
    with one_core():
        return [neurogen_ros.evolve(experiment, seed=seed, report=False, **keys) for seed in SEEDS]


def neat():
    """Evolve a topology that balances one pole from 8 starts for 1,000 steps, seeds 1-10."""
    keys = {"trials": 8, "steps": 1000, "target": 8000, "cartpole": {"threshold": 0}}
    task = problem_of("michel_cartpole").task
    starts = task.starts(Trials("training", 0, 8, 1000))["state"][:, :4].tolist()
    theirs = peer("neat", "search", steps=1000, starts=starts, seeds=list(SEEDS))
    summaries = [run.summary for run in solved_runs("michel_cartpole", **keys)]
    seconds = [summary["seconds"] for summary in summaries]
    rate, median = (
        sum(s["evaluations"] for s in summaries) / sum(seconds),
        statistics.median(seconds),
    )
    say(f"solved {sum(s['solved'] for s in summaries)} against {theirs['solved']}")
    say(
        f"{rate:,.0f} against {theirs['rate']:,.0f} evaluations/s: "
        f"{rate / theirs['rate']:.1f}x (target 10x)"
    )
    say(
        f"median {median:.2f} against {theirs['seconds']:.2f} s: "
        f"{theirs['seconds'] / median:.1f}x (target 2x)"
    )


def double_pole_run(seed):
    """Return one of our runs, and the seconds that it spent in the two long tests."""
    tests, times = DoublePole.solved, []

    def timed_tests(*arguments):
        seconds, solved = timed(lambda: tests(*arguments))
        times.append(seconds)
        return solved

    with one_core(), mock.patch.object(DoublePole, "solved", timed_tests):
        run = neurogen_ros.evolve("double_pole", seed=seed, report=False)
    assert times
    return run, sum(times)


def genoxide():
    """Solve two poles with no velocities, with the benchmark's tests and without, seeds 1-10."""
    runs, testing = zip(*map(double_pole_run, SEEDS), strict=True)
    theirs = peer(
        "genoxide", "search", seeds=list(SEEDS), champions=[run.champion.genome for run in runs]
    )
    say(
        f"solved {sum(run.summary['solved'] for run in runs)}; "
        f"genoxide's tests pass {theirs['confirmed']} of ours"
    )
    say(f"its own example takes {theirs['example']:.3f} s")
    seconds = np.array([run.summary["seconds"] for run in runs])
    for work, ours, medians in (
        ("with the tests", np.median(seconds), theirs["whole"]),
        ("without them", np.median(seconds - testing), theirs["searching"]),
    ):
        best = min(medians, key=medians.get)
        say(
            f"{work}: median {ours:.3f} against {medians[best]:.3f} s: "
            f"{medians[best] / ours:.2f}x; its fastest is {best}"
        )


BENCHMARKS = kheperax, lidar, map_elites, gymnax, neat, genoxide

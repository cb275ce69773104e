"""Champions on other robots than they know, in unseen maps, and in other people's simulators."""

import contextlib
import json
import signal
import subprocess
from pathlib import Path

import numpy as np
import shapely

import neurogen_ros
from benchmarks.common import (
    SEEDS,
    given_maps,
    neurogen,
    say,
    start,
    timed,
)
from benchmarks.drivers import EPuck, TurtleBot
from benchmarks.ros import emulated_run
from benchmarks.versus import ENVIRONMENT, HERE, peer_python, scene_of
from neurogen_ros.formats.documents import dump_yaml
from neurogen_ros.network.batch import Batch
from neurogen_ros.runs.evaluator import Evaluator
from neurogen_ros.settings.parts import make_task

SECONDS = 300  # simulated, of each trial
TRIALS = 10
TOUCHING = 0.0002  # m; Enki pushes a robot back out of a wall
# (resting level, gain) of all sensors: the corners of the range, and its middle.
UNLIKE = (0, 0.5), (0, 2), (100, 0.5), (100, 2), (50, 1)
# The shipped maze, as the rectangles that Enki can hold.
MAZE_BLOCKS = [
    *([x, y, x + 0.32, y + 0.32] for x in (-0.5, 0.18) for y in (-0.5, 0.18)),
    [-0.38, -0.06, 0.38, 0.06],
    [-0.06, -0.38, 0.06, 0.38],
]


def khepera(resting, gain):
    """Write a Khepera I that differs from its profile. Either may be a number for each sensor."""
    profile = neurogen_ros.load(robot="khepera1").settings.robot.model_dump(mode="json")
    changes = np.broadcast(resting, gain, range(8))
    for level, factor, index in changes:
        sensor = profile["sensors"][index]
        sensor.update(baseline=float(level), gain=float(sensor["gain"] * factor))
    Path("unlike.yaml").write_text(dump_yaml(profile))
    return "unlike.yaml"


def uncalibrated_score(champion, robot):
    """Score on one robot, whose readings the network takes in terms of the shipped Khepera I."""
    known, real = (neurogen_ros.load(champion, robot=own) for own in ("khepera1", robot))
    evaluator = Evaluator(real.settings.for_held_out_trials())
    evaluator.task.plant.ports = make_task(known.settings).ports  # which hold the scales
    return evaluator.held_out(Batch.of(real.network))


def kheperas():
    """The worst laps and contact-free share of `maze` champions, over 20 starts on each robot."""
    rng = np.random.default_rng(1)
    mixed = [(rng.uniform(0, 100, 8), 2 ** rng.uniform(-1, 1, 8)) for _ in range(5)]
    passed = 0
    for seed in None, *SEEDS:
        champion = str(seed) if seed else "maze"
        if seed:
            neurogen("evolve", "maze", seed=seed, out=seed, report=False)
        groups = {
            name: [neurogen_ros.load(champion, robot=name).score()]
            for name in ("khepera1", "khepera2")
        }
        groups["unlike"] = [
            uncalibrated_score(champion, khepera(*own)) for own in (*UNLIKE, *mixed)
        ]
        worst = {
            name: [min(score[key] for score in scores) for key in ("laps", "contact_free")]
            for name, scores in groups.items()
        }
        passed += bool(seed) and all(laps >= 10 and free >= 0.95 for laps, free in worst.values())
        figures = (f"{name} {laps:.1f} laps, {free:.0%}" for name, (laps, free) in worst.items())
        say(f"{f'seed {seed}' if seed else 'shipped'}: {'; '.join(figures)}")
    say(f"10 laps and 95% on every robot: {passed} of {len(SEEDS)} seeds")


def uncalibrated():
    """The shipped `maze` champion through the emulator, as robots that it is not told of."""
    for resting, gain in (15, 1), (100, 0.5), (0, 2), (100, 2), (0, 0.5):
        _, contacts, _ = emulated_run(f"{resting} {gain}", robot=khepera(resting, gain))
        say(f"resting at {resting}, gain {gain}: {contacts} contacts in 1,000 steps")


def roam():
    """`roam` in each of MAPS, over 200 starts of five minutes: the shipped one, and seeds 1-10."""
    for seed in None, *SEEDS:
        if seed:
            seconds, _ = timed(lambda: neurogen("evolve", "roam", seed=seed, out=seed))
        say(f"seed {seed}, evolved in {seconds:.0f} s" if seed else "shipped")
        for world in given_maps():
            score = neurogen_ros.load(str(seed or "roam"), world=world, trials=200).score()
            say(
                f"  {score['worlds'][0]}: {score['contact_free']:.1%} contact-free, "
                f"{score['speed']:.3f} m/s, covers {score['coverage']:.0%}"
            )


def length(points):
    return np.hypot(*np.diff(points, axis=0).T).sum()


def foreign_trial(champion, command, driver, scene, *, late):
    """Return the path that a champion takes in another simulator, and the places on the way."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=ENVIRONMENT, **pipes) as peer, contextlib.closing(driver):

        def ask(request):
            print(json.dumps(request), file=peer.stdin, flush=True)
            return json.loads(peer.stdout.readline())

        sensed = ask(scene)
        run = start("run", champion, plant="ros", namespace=driver.node.get_namespace())
        try:
            while driver.step(sensed) == (0, 0):
                assert run.poll() is None, run.stderr.read()
            steps, pending = [sensed["poses"]], (0, 0)
            for _ in range(round(SECONDS / scene["period"])):
                obeyed, pending = pending if late else driver.command, driver.command
                steps.append((sensed := ask(obeyed))["poses"])
                driver.step(sensed)
        finally:
            run.send_signal(signal.SIGINT)
            run.communicate()
    return np.array([poses[-1] for poses in steps])[:, :2], np.concatenate(steps)[:, :2]


def foreign(champion, command, driver_type, **more):
    """Run the held-out starts in our simulator and in another, and compare them."""
    plant = make_task(neurogen_ros.load(champion).settings.for_held_out_trials()).plant
    [arena], period = plant.arenas, plant.period
    ours = neurogen_ros.load(champion, trials=TRIALS, steps=round(SECONDS / period)).trajectories()
    obstacles = shapely.MultiLineString(arena.outlines)
    scene = scene_of(plant)
    usual = np.mean([length(np.column_stack([own["x"], own["y"]])) for own in ours])
    for late in False, True:
        clean, metres = 0, []
        for number, own in enumerate(ours):
            begun = scene | more | {"start": [own[key][0] for key in ("x", "y", "heading")]}
            driver = driver_type(f"/trial{number}_{late}", period)
            path, places = foreign_trial(champion, command, driver, begun, late=late)
            gap = shapely.distance(shapely.LineString(places), obstacles) - plant.profile.radius
            clean += gap > TOUCHING
            metres.append(length(path))
        say(
            f"commands {'a step late' if late else 'at once'}: {clean} of {TRIALS} contact-free; "
            f"{np.mean(metres):.1f} m against our {usual:.1f}: {np.mean(metres) / usual:.0%}"
        )


def enki():
    """`maze robot:=epuck` in Enki, by topics. It needs Debian's python3-enki2 and python3-numpy."""
    neurogen("evolve", "maze", robot="epuck", out="epuck", report=False)
    foreign("epuck", ["/usr/bin/python3", HERE / "peers/run_enki.py"], EPuck, blocks=MAZE_BLOCKS)


def irsim():
    """The shipped `roam` in ir-sim, by topics."""
    foreign("roam", [peer_python("irsim"), HERE / "peers/run_irsim.py"], TurtleBot)


BENCHMARKS = kheperas, uncalibrated, roam, enki, irsim

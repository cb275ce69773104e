"""One contract for every plant, and robots with other sensors than a Khepera's."""

import math
from pathlib import Path

import numpy as np
import pytest
from helpers import QUIET, TINY, box, lively_networks, problem_for, readings_at, steady_driver

import neurogen_ros
from neurogen_ros import NeurogenError
from neurogen_ros.encodings.neurogenesis.space import centres
from neurogen_ros.formats.profile import read_profile
from neurogen_ros.formats.shipped import shipped
from neurogen_ros.hardware.protocol import check_profile
from neurogen_ros.plants import PLANTS
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.settings.parts import make_encoding, make_task
from neurogen_ros.tasks.trials import Trials

pytestmark = pytest.mark.kernels

TRIALS = Trials("training", 1, 3, 40)
KHEPERA = read_profile(shipped("robot")["khepera1"])


@pytest.fixture(params=PLANTS)
def problem(request):
    """A task file that keeps each number of ``robot`` as it was in the last step."""
    Path("plant.py").write_text(f"PLANT = {request.param!r}\ndef reward(robot, memory): return 0")
    view = problem_for("maze", task="plant.py").task.plant.view
    names = [own.name for own in view if own.length is None]
    lines = [f"PLANT = {request.param!r}", f"MEMORY = {[f'last_{name}' for name in names]}"]
    lines += ["def reward(robot, memory):", *(f" memory.last_{n} = robot.{n}" for n in names)]
    Path("plant.py").write_text("\n".join([*lines, " return robot.step"]))
    return problem_for("maze", task="plant.py")


def test_its_block_and_its_trajectories_follow_its_ports(problem):
    plant, ports = problem.task.plant, problem.task.ports
    block = plant.block()
    assert (len(block.observation), len(block.command)) == (len(ports.sensors), len(ports.motors))
    _, recorded = problem.evaluator.simulator.record(lively_networks(problem, 8), TRIALS)
    for trials in recorded:
        for trajectory, start in zip(trials, problem.task.starts(TRIALS), strict=True):
            for channel in ports.sensors + ports.motors:
                before_the_end = trajectory[channel.name][:-1]
                assert ((channel.low <= before_the_end) & (before_the_end <= channel.high)).all()
            at_first = {name: series[0] for name, series in trajectory.items()}
            at_first["world"] = trajectory.world
            values = plant.start_values(start)
            assert values == pytest.approx({name: at_first[name] for name in values})


def test_a_task_file_sees_what_its_trajectories_show(problem):
    outcomes, recorded = problem.evaluator.simulator.record(lively_networks(problem, 8), TRIALS)
    plant = problem.task.plant
    shares = dict.fromkeys(("left", "right"), plant.robot.max_speed) if plant.robot else {}
    for name in (own.name for own in plant.view if own.length is None):
        last = [[trial[name][-1] / shares.get(name, 1) for trial in trials] for trials in recorded]
        np.testing.assert_allclose(outcomes[f"last_{name}"], last, atol=2e-6)
    steps = outcomes["steps"]
    assert np.array_equal(outcomes["reward"], steps * (steps + 1) / 2)


def ring(count, **more):
    sensor = KHEPERA.sensors[2].model_dump()
    sensors = [sensor | {"bearing": math.remainder(360 * n / count, 360)} for n in range(count)]
    return KHEPERA.model_dump() | {"sensors": sensors, **more}


def test_each_of_any_number_of_sensors_reads_what_the_first_does_once_it_faces_that_way():
    poses = [(0.95, 0.5, -math.tau * n / 5) for n in range(5)]
    readings = readings_at(poses, box(1, 1), robot=ring(5))
    assert readings[0, 0] > 300
    np.testing.assert_allclose(readings, [np.roll(readings[0], n) for n in range(5)], atol=1)


def test_a_robot_moves_by_its_own_period_and_unit_of_speed():
    robot = ring(5, period=0.25, speed_unit=0.002)
    keys = {"world": box(2, 2, (0.5, 1, 0)), "starts": "fixed", "khepera": QUIET}
    evaluator = problem_for("walker", robot=robot, **keys).evaluator
    result = evaluator.evaluate(steady_driver(1, 1), Trials("training", 0, 1, 100))
    assert result["x"] == pytest.approx([0.5 + 100 * 12 * 0.002 * 0.25], abs=1e-5)
    with pytest.raises(NeurogenError, match="a serial Khepera has 8 infrared sensors"):
        check_profile(evaluator.task.plant.profile)
    with pytest.raises(NeurogenError, match="would spin past 180°"):
        neurogen_ros.evolve(robot=ring(5, period=1, speed_unit=0.05), **TINY)


@pytest.mark.parametrize("layout", ["body", "rows"])
def test_growth_gives_each_of_many_sensors_a_hexagon_near_its_bearing(layout):

    settings = load_settings("maze", {"robot": ring(48), "growth.layout": layout})
    plan = make_encoding(settings, make_task(settings)).plan
    places = plan.first_cells["place"]
    assert len(set(places.tolist())) == 48 + 1 + 4
    if layout == "body":
        east, north = (centres(plan.torus)[places[:48]] - centres(plan.torus)[places[48]]).T
        error = np.angle(np.exp(1j * (np.arctan2(-east, north) - np.arange(48) * math.tau / 48)))
        assert np.degrees(np.abs(error)).max() < 15

import math

import numpy as np
import pytest
from helpers import QUIET, box, lively_networks, problem_for, simulator_for, steady_driver

import neurogen_ros
from neurogen_ros.network.controller import Controller
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.settings.parts import make_task
from neurogen_ros.tasks import TASKS
from neurogen_ros.tasks.live import LiveEpisode
from neurogen_ros.tasks.trials import Outcomes, Trials

pytestmark = pytest.mark.kernels

TRIALS = Trials("training", 3, 5, 150)


@pytest.fixture(params=[*TASKS, "avoid"])
def problem(request):
    return problem_for("maze", task=request.param, activation="clip_signed")


@pytest.fixture
def simulator(problem):
    return problem.evaluator.simulator


def test_a_result_depends_neither_on_the_batch_nor_on_the_workers(problem, simulator):
    networks = lively_networks(problem, 60)
    together = simulator(networks, TRIALS).array
    assert len(np.unique(together, axis=0)) > 5
    order = np.random.default_rng(0).permutation(60)
    shared = simulator_for("maze", workers=3, task=problem.settings.task, activation="clip_signed")
    assert np.array_equal(shared(networks.take(order), TRIALS).array, together[order])
    for index in range(0, 60, 7):
        assert np.array_equal(
            simulator(networks.take(np.array([index])), TRIALS).array[0], together[index]
        )


def test_a_live_episode_equals_a_batch_episode(problem, simulator):
    task, networks = simulator.task, lively_networks(problem, 12)
    live, expected = LiveEpisode(task), simulator(networks, TRIALS).array
    for index in range(12):
        trial = index % TRIALS.count
        robot = trial % max(1, len(problem.settings.robots))
        controller = Controller(networks.network(index), task.ports, robot)
        live.reset(task.starts(TRIALS)[trial : trial + 1])
        while live.running and live.steps < TRIALS.steps:
            live.step(controller.step(live.observation))
        assert live.measures == expected[index, trial].tolist()


def test_sets_of_trials_differ_and_more_trials_only_add_to_the_end(simulator):
    def starts(purpose, number, count):
        return [
            start.tobytes() for start in simulator.task.starts(Trials(purpose, number, count, 1))
        ]

    assert starts("training", 0, 300)[:7] == starts("training", 0, 7)
    sets = ("training", 0), ("training", 1), ("validation", 0), ("held_out", 0)
    assert len({start for purpose, number in sets for start in starts(purpose, number, 9)}) == 36


def test_fitness_and_figures_are_finite_and_one_for_each_network(problem, simulator):
    outcomes = simulator(lively_networks(problem, 20), TRIALS)
    for values in simulator.task.fitness(outcomes), *simulator.task.figures(outcomes).values():
        assert values.shape == (20,)
        assert np.isfinite(values).all()


@pytest.mark.parametrize(("left", "right", "heading"), [(0.5, 1, 0), (1, 0.5, 180)])
def test_laps_are_net_turns_round_the_middle_either_way(left, right, heading):
    world = box(1, 1, (0.5, 0.5 - 0.0795, heading))  # the circle's radius is 79.5 mm
    simulator = simulator_for("michel_maze", world=world, khepera=QUIET)
    outcomes = simulator(steady_driver(left, right), Trials("training", 0, 1, 500))
    assert simulator.task.figures(outcomes)["laps"] == pytest.approx(
        [500 * 0.0048 / 0.053 / math.tau], abs=1e-3
    )
    assert simulator.task.fitness(outcomes) == pytest.approx([0.159], abs=1e-4)  # its diameter


def test_circling_elsewhere_makes_no_laps():
    simulator = simulator_for("michel_maze", world=box(1, 1, (0.2, 0.42, 0)), khepera=QUIET)
    outcomes = simulator(steady_driver(0.5, 1), Trials("training", 0, 1, 5000))
    assert simulator.task.figures(outcomes)["laps"] < 0.1


def test_michels_trial_ends_at_the_first_contact():
    simulator = simulator_for("michel_maze", world=box(1, 1, (0.5, 0.5, 0)), khepera=QUIET)
    outcomes = simulator(steady_driver(1, 1), Trials("training", 0, 1, 600))
    assert (outcomes["steps"], outcomes["contacts"]) == (50, 1)  # 49 steps of 9.6 mm fit in 472 mm
    assert simulator.task.fitness(outcomes) == pytest.approx([49 * 0.0096], abs=1e-5)


@pytest.mark.parametrize(("steps", "fitness"), [(10, 2), (26, 3), (27, 4), (100, 4 + 73)])
def test_walkers_fitness_is_cells_plus_steps_left_over(steps, fitness):
    # The last of four cells begins 0.25 m away, which takes 27 steps of 9.6 mm.
    world = box(0.4, 0.1, (0.05, 0.05, 0))
    simulator = simulator_for("walker", world=world, starts="fixed", khepera=QUIET)
    outcomes = simulator(steady_driver(1, 1), Trials("training", 0, 1, steps))
    assert simulator.task.fitness(outcomes) == [fitness]


def test_walkers_trials_are_four_in_each_box_and_then_the_unfamiliar_one():
    simulator = simulator_for("walker")
    task, still = simulator.task, steady_driver(0, 0)
    assert np.bincount(task.starts(task.trials("training"))["arena"]).tolist() == [4, 4]
    assert simulator(still, task.trials("training"))["reachable"].tolist() == [[36] * 8]
    held_out = simulator(still, task.trials("held_out"))
    assert (held_out["reachable"].tolist(), held_out["steps"].tolist()) == (
        [[108] * 4],
        [[3000] * 4],
    )


def test_coverage_is_the_share_of_cells_that_the_path_enters():
    champion = neurogen_ros.load("explore", world="unfamiliar", trials=4, steps=700)
    cells = [
        len(np.unique(np.floor([t["x"] * 10, t["y"] * 10]), axis=1).T)
        for t in champion.trajectories()
    ]
    assert champion.score()["coverage"] == pytest.approx(np.mean(cells) / 108)


def test_the_hebbian_network_learns_to_avoid_walls_and_does_not_with_learning_off():
    def early_and_late(champion):
        contacts = np.array([trial["contact"] for trial in champion.trajectories()])
        return contacts[:, :500].sum(), contacts[:, -500:].sum()

    champion = neurogen_ros.load("hebbian")
    early, late = early_and_late(champion)
    assert early > 200
    assert late < early / 20
    early, late = early_and_late(champion.without_learning())
    assert late > 0.7 * early > 200


@pytest.mark.parametrize("units", [(0.0025, 0.005), (0.005, 0.0025)])
def test_roamings_pace_is_that_of_the_fastest_robot_whatever_their_order(units):
    burger = load_settings("roam", {}).robots[0].model_dump(mode="json")
    robots = [burger | {"speed_unit": unit, "top_speed": 44 * unit} for unit in units]
    task = make_task(load_settings("roam", {"robot": robots}))
    measures = dict.fromkeys(task.MEASURES, 0) | {"cells": 1, "reachable": 1, "distance": 0.22}
    values = np.array([[[*measures.values()]]], np.float32)
    outcomes = Outcomes(Trials("held_out", 0, 1, 5), task.MEASURES, values)  # one second
    assert task.fitness(outcomes) == pytest.approx([1])

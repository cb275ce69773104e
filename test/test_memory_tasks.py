"""The shipped task files t_maze and homing, and their champions."""

import numpy as np
import pytest
from helpers import QUIET

import neurogen_ros

EXACT = {"varied": False, "khepera": QUIET}


def test_one_lamp_shines_from_the_side_to_turn_to_and_is_out_long_before_the_junction():
    trajectories = neurogen_ros.load("t_maze", trials=30, **EXACT).trajectories()
    sides = []
    for trial in trajectories:
        left, right, late = trial["light0"], trial["light1"], trial["y"] > -0.4
        sides.append(1 if right[0] < left[0] else -1)  # a reading falls as the light rises
        assert {*left[late], *right[late]} == {500}
        assert trial["x"][-1] * sides[-1] >= 0.2
    assert 8 <= sides.count(1) <= 22


def test_the_t_maze_pays_one_for_the_right_arm_and_a_quarter_for_the_junction():
    problem = neurogen_ros.Problem("t_maze", **EXACT)
    straight_on = problem.network([("bias", "left", 9), ("bias", "right", 9)])
    result = problem.evaluate_networks([straight_on, neurogen_ros.load("t_maze").network])
    assert result["fitness"] == pytest.approx([0.25, 1], abs=1e-3)
    assert result["correct"].tolist() == [0, 1]


def test_the_t_mazes_champion_is_right_by_its_state_and_no_better_than_chance_without():
    champion = neurogen_ros.load("t_maze")
    assert champion.score()["correct"] >= 0.95
    network = champion.network
    onwards = [k for k in network.links if network.neurons[k.source].role == "input"]
    stateless = network.model_copy(update={"links": onwards})
    assert neurogen_ros.Problem("t_maze").champion(network=stateless).score()["correct"] < 0.56


def test_a_battery_lasts_fifty_steps_but_for_ever_on_the_charger():
    def spin_at(x, y):
        problem = neurogen_ros.Problem("homing", start=[x, y, 0], trials=1, **EXACT)
        spinning = problem.network([("bias", "left", 9), ("bias", "right", -9)])
        result = problem.evaluate_networks([spinning])
        return [result[name][0] for name in ("steps", "alive", "reward", "fitness")]

    assert spin_at(0.2, 0.2) == pytest.approx([50, 0, 50, 50 / 3**8])
    assert spin_at(0.045, 0.045) == [150, 1, 0, 0]


def test_the_homing_champion_lives_by_leaving_the_charger_and_coming_back():
    assert neurogen_ros.load("homing").score()["alive"] >= 0.9
    arrivals = []
    for trial in neurogen_ros.load("homing", trials=50).trajectories():
        # On any varied robot, the floor sensor and the patch agree but at its very edge.
        distance, charged = np.hypot(trial["x"], trial["y"])[1:], trial["battery"][1:] == 1
        assert distance[charged].max(initial=0) < 0.081 < distance[~charged].min() + 0.002
        arrivals.append((np.diff(charged.astype(int)) == 1).sum())
    assert np.median(arrivals) >= 2

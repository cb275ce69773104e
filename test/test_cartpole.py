import math

import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv
from helpers import network_of, pruned, simulator_for
from scipy.integrate import solve_ivp

import neurogen_ros
from neurogen_ros.tasks.balancing import GENERALISATION
from neurogen_ros.tasks.live import LiveEpisode
from neurogen_ros.tasks.trials import Outcomes, Trials

pytestmark = pytest.mark.kernels


def stepped(live, state, force):
    start = live.start.copy()
    start["state"] = state
    live.reset(start)
    live.step([force])
    return np.array(live.state)


def test_one_pole_agrees_with_gymnasium():
    live, env = LiveEpisode(simulator_for("michel_cartpole").task), CartPoleEnv()
    rng = np.random.default_rng(0)
    for _ in range(200):
        state, force = rng.uniform(-1, 1, 4) * (2, 1.5, 0.6, 1.5), rng.uniform(-10, 10)
        env.reset()
        env.state, env.force_mag = state, force
        env.step(1)
        ours = stepped(live, [*state, 0, 0], force)[:4]
        np.testing.assert_allclose((ours - state) / 0.02, (env.state - state) / 0.02, atol=1e-4)


def lagrange(_, state, force):
    """Two uniform rods on a cart, from the mass matrix rather than from Wieland's elimination."""
    mass, half = np.array([0.1, 0.01]), np.array([0.5, 0.05])
    angle, rate = state[2::2], state[3::2]
    matrix = np.diag([1 + mass.sum(), *(4 / 3 * mass * half**2)])
    matrix[0, 1:] = matrix[1:, 0] = mass * half * np.cos(angle)
    on_cart = force - 0.0005 * np.sign(state[1]) + (mass * half * rate**2 * np.sin(angle)).sum()
    on_poles = mass * 9.8 * half * np.sin(angle) - 2e-6 * rate
    return np.column_stack([state[1::2], np.linalg.solve(matrix, [on_cart, *on_poles])]).ravel()


def test_two_poles_agree_with_scipys_integration_of_lagranges_equations():
    live, rng = LiveEpisode(simulator_for("double_pole").task), np.random.default_rng(0)
    for _ in range(50):
        state, force = rng.uniform(-1, 1, 6) * (2, 1, 0.5, 1, 0.5, 2), rng.uniform(-10, 10)
        exact = solve_ivp(lagrange, (0, 0.02), state, args=(force,), rtol=1e-9, atol=1e-12).y[:, -1]
        np.testing.assert_allclose(stepped(live, state, force), exact, atol=2e-4)


def test_only_positions_are_observed():
    live = LiveEpisode(simulator_for("double_pole").task)
    state = stepped(live, [0.1, 0.2, 0.03, 0.04, 0.05, 0.06], 1)
    assert live.observation == state[::2].tolist()


def test_the_starts_are_table_3_and_the_625():
    task = simulator_for("michel_cartpole").task
    in_degrees = (1, 1, 180 / math.pi, 180 / math.pi)
    table = (task.starts(task.trials("training"))["state"][:, :4] * in_degrees).T
    expected = [[2, 0, 0, 0, 0, 0], [0] * 6, [1.8, 18, -9, -18, 0, 0], [0, 0, -21.5, 0, 43, 0]]
    np.testing.assert_allclose(table, expected, atol=1e-5)
    grid = task.starts(GENERALISATION)["state"][:, :4] * in_degrees
    assert len(np.unique(grid, axis=0)) == 625
    np.testing.assert_allclose(grid.max(axis=0), [2.16, 1.35, 32.4, 77.4], rtol=1e-6)


@pytest.mark.parametrize(
    ("balanced", "fitness"),
    [
        ([1001] * 6, 6006),
        ([1001, 500, 100, 1001, 1001, 1001], 1501),
        ([100] + [1001] * 5, 0),
        ([101] * 6, 606),
    ],
)
def test_the_threshold_rule(balanced, fitness):
    task = simulator_for("michel_cartpole").task
    values = np.zeros((1, 6, len(task.MEASURES)), np.float32)
    values[0, :, :2] = [(min(steps + 1, 1001), steps == 1001) for steps in balanced]
    assert task.fitness(Outcomes(task.trials("training"), task.MEASURES, values)) == [fitness]


def test_at_two_milliseconds_one_link_scores_6006_but_not_at_twenty():
    network = pruned(network_of(["theta"], ["force"], [("theta", "force", 10)]))
    scores = []
    for period in 0.002, 0.02:
        simulator = simulator_for("michel_cartpole", cartpole={"period": period})
        scores += list(
            simulator.task.fitness(simulator(network, simulator.task.trials("training")))
        )
    assert scores[0] == 6006
    assert scores[1] < 3000


@pytest.mark.parametrize("steps", [60, 100, 137, 1000])
def test_the_damping_fitness_is_gruaus(steps):
    champion = neurogen_ros.load("double_pole")
    simulator, trials = simulator_for("double_pole"), Trials("training", 0, 1, steps)
    network = pruned(champion.network)
    _, [[trajectory]] = simulator.record(network, trials)
    wiggle = sum(
        np.abs(trajectory[name][-100:]).sum() for name in ("x", "x_rate", "theta", "theta_rate")
    )
    expected = 0.1 + (0.9 * 0.75 / wiggle if steps >= 100 else 0)
    assert simulator.task.fitness(simulator(network, trials)) == pytest.approx([expected], rel=1e-4)


@pytest.mark.parametrize(("draw", "share"), [("even", 0.5), ("edges", 2 / 3)])
def test_random_starts_lie_in_the_outer_half_of_their_range_as_often_as_their_law_says(draw, share):
    task = simulator_for("cartpole", cartpole={"draw": draw, "spread": 0.5}).task
    x = np.abs(task.starts(Trials("training", 0, 10_000, 1))["state"][:, 0])
    assert (x > 0.6).mean() == pytest.approx(share, abs=0.015)
    assert 1.19 < x.max() <= 1.2001

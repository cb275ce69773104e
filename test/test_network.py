import itertools
import math

import numpy as np
import pytest
from helpers import network_of
from hypothesis import given
from hypothesis import strategies as st

from neurogen_ros.errors import NeurogenError
from neurogen_ros.network.batch import Batch
from neurogen_ros.network.controller import Controller
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.settings.parts import make_task

pytestmark = pytest.mark.kernels

CART, ROBOT = (make_task(load_settings(name, {})).ports for name in ("cartpole", "michel_maze"))
FUNCTIONS = {
    "clip_unit": lambda total: min(1, max(0, total)),
    "clip_signed": lambda total: min(1, max(-1, total)),
    "logistic": lambda total: 1 / (1 + math.exp(-total)),
    "tanh": math.tanh,
}


def forces_by_the_manual(network, observations):
    """docs/formats.md, step by step."""
    names = [neuron.name for neuron in network.neurons]
    state, weights = [0.0] * len(names), [link.weight for link in network.links]
    for x, theta in observations:
        for name, value in {"x": x / 2.4, "theta": theta / math.radians(36), "bias": 1}.items():
            state[names.index(name)] = value
        for _ in range(network.sweeps):
            sums = [0.0] * len(names)
            for link, weight in zip(network.links, weights, strict=True):
                sums[link.target] += weight * state[link.source]
            for index, neuron in enumerate(network.neurons):
                if neuron.role != "input":
                    state[index] = FUNCTIONS[network.activation](sums[index])
        output = state[names.index("force")]
        yield 10 * (2 * output - 1 if network.activation in ("clip_unit", "logistic") else output)
        for index, link in enumerate(network.links):
            if link.rule != "fixed":
                change = network.learning.rate * state[link.source] * state[link.target]
                moved = weights[index] + (change if link.rule == "hebbian" else -change)
                weights[index] = min(network.learning.bound, max(-network.learning.bound, moved))


NAMES = st.sampled_from(["x", "theta", "bias", "force", "a", "b", "c"])
RULES = st.sampled_from(["fixed", "hebbian", "anti_hebbian"])


@given(
    st.lists(st.tuples(NAMES, NAMES, st.floats(-0.75, 0.75, width=32), RULES), max_size=14),
    st.sampled_from(list(FUNCTIONS)),
    st.integers(1, 5),
)
def test_any_network_runs_as_the_manual_says(links, activation, sweeps):
    network = network_of(
        ["theta", "bias", "x"], ["force"], links, activation, "abc",
        sweeps=sweeps, learning={"rate": 0.2, "bound": 0.8},
    )  # fmt: skip
    observations = np.random.default_rng(0).uniform(-0.6, 0.6, (5, 2)).tolist()
    controller = Controller(network, CART)
    forces = [controller.step(observation)[0] for observation in observations]
    assert forces == pytest.approx(list(forces_by_the_manual(network, observations)), abs=2e-3)


@pytest.mark.parametrize("sweeps", [1, 2, 3, 4, 5])
def test_a_chain_takes_a_sweep_for_each_link(sweeps):
    chain = ["x", "a", "b", "c", "force"]
    links = [(*ends, 0.9) for ends in itertools.pairwise(chain)] + [("a", "force", 0.3)]
    network = network_of(["theta", "bias", "x"], ["force"], links, "tanh", "cab", sweeps=sweeps)
    observations = np.random.default_rng(0).uniform(-2, 2, (6, 2)).tolist()
    controller = Controller(network, CART)
    forces = [controller.step(observation)[0] for observation in observations]
    assert forces == pytest.approx(list(forces_by_the_manual(network, observations)), abs=1e-4)


def test_the_order_of_the_neurons_does_not_matter():
    network = network_of(
        ["x"], ["force"], [("x", "a", 0.5), ("a", "force", -1)], hidden="a", sweeps=2
    )
    flipped = network.model_copy(
        update={
            "neurons": network.neurons[::-1],
            "links": [
                k.model_copy(update={"source": 2 - k.source, "target": 2 - k.target})
                for k in network.links
            ],
        }
    )
    for each in network, flipped:
        assert Controller(each, CART).step([1.2, 0]) == pytest.approx([-2.5])


def test_reset_forgets_what_was_learnt():
    network = network_of(["bias"], ["force"], [("bias", "force", 0.5, "hebbian")])
    controller = Controller(network, CART)
    assert [controller.step([0, 0])[0] for _ in range(3)] == pytest.approx([5, 5.5, 6.05])
    controller.reset()
    assert controller.step([0, 0]) == [5]


def test_clocks_rise_to_one_and_then_restart():
    controller = Controller(network_of(["clock0", "clock1"], ["left"], []), ROBOT)
    seen = []
    for _ in range(503):
        controller.step([0] * 10)
        seen.append([controller.activations[name] for name in ("clock0", "clock1")])
    slow, fast = np.array(seen).T
    assert slow[[0, 1, 500, 501, 502]] == pytest.approx([0, 0.002, 1, 0, 0.002])
    assert fast[[0, 250, 251, 252]] == pytest.approx([0, 1, 0, 0.004])


def test_paired_outputs_give_whole_wheel_speeds():
    outputs = ["left_forward", "left_backward", "right_forward", "right_backward"]
    links = [
        ("bias", "left_forward", 0.9),
        ("ir2", "left_backward", 1),
        ("bias", "right_backward", 5),
    ]
    controller = Controller(network_of(["ir2", "bias"], outputs, links, "clip_unit"), ROBOT)
    assert controller.step([0, 0, 341, 0, 0, 0, 0, 0, 0, 0]) == [7, -12]  # 12 * (0.9 - 1 / 3)


def test_pruning_drops_only_what_cannot_reach_an_output():
    useful = [("x", "b", 1), ("b", "force", 2)]
    idle = [("x", "a", 3), ("force", "c", 1), ("c", "x", 1)]
    lean = Batch.of(network_of(["x"], ["force"], useful, hidden="b")).pruned()
    cut = Batch.of(network_of(["x"], ["force"], idle + useful[::-1], hidden="abc")).pruned()
    assert cut.links.tolist() == lean.links.tolist() == [(1, 2, 0, 2), (2, 0, 0, 1)]
    assert lean.digests() == cut.digests()
    other = network_of(["x"], ["force"], [("x", "b", 1), ("b", "force", 2.0000002)], hidden="b")
    assert Batch.of(other).pruned().digests() != lean.digests()


def test_a_network_for_another_plant_is_refused():
    with pytest.raises(
        NeurogenError, match="does not fit the robot khepera1, which has no input 'theta'"
    ):
        Controller(network_of(["theta"], ["force"], []), ROBOT)


@pytest.mark.parametrize("observation", [[0.0], [0.0, math.nan], [math.inf, 0.0]])
def test_a_bad_observation_is_refused(observation):
    with pytest.raises(NeurogenError, match="finite x, theta"):
        Controller(Batch.idle(("force",)).network(0), CART).step(observation)


def test_activations_have_the_names_of_the_file():
    links = [("x", "dead", 1), ("x", "half", 0.5), ("half", "force", 1), ("x", "x2", -1)]
    network = network_of(
        ["x"], ["force"], [*links, ("x2", "force", 0)], hidden=["dead", "half", "x2"]
    )
    network.neurons[-1] = network.neurons[-1].model_copy(update={"name": "x"})
    controller = Controller(network, CART)
    controller.step([2.4, 0])
    assert controller.activations == {"x": 1, "force": 0, "half": 0.5, "x'": -1}

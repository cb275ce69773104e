"""Users' own searches, through ``Problem``."""

import math
import tracemalloc

import numpy as np
import pytest
from helpers import QUIET, TINY, box

import neurogen_ros
from neurogen_ros import NeurogenError, Problem
from neurogen_ros.runs import evaluator
from neurogen_ros.tasks import simulator

FAR = {"walls": [[[5e5, 4e6], [5e5 + 1, 4e6], [5e5 + 1, 4e6 + 1], [5e5, 4e6 + 1], [5e5, 4e6]]]}


def vectors_for(problem, count=40):
    return np.random.default_rng(0).normal(size=(count, problem.dimension))


@pytest.mark.parametrize(
    ("experiment", "keys"),
    [("explore", {"world": ["rooms", FAR]}), ("maze", {"world": FAR}), ("double_pole", {})],
)
def test_every_measure_is_there_and_x_and_y_are_where_the_trial_ended(experiment, keys):
    problem = Problem(experiment, held_out={"trials": 3, "steps": 50}, **keys)
    vectors = vectors_for(problem)
    result = problem.evaluate(vectors, trials="held_out")
    assert set(result) >= {"fitness", *problem.task.MEASURES}
    assert {values.shape for values in result.values()} == {(40,)}
    champion = problem.champion(vectors[7])
    assert champion.score()["fitness"] == result["fitness"][7]
    trials = champion.trajectories()
    assert result.worlds == [trial.world for trial in trials]
    for axis in result.keys() & {"x", "y"}:
        ends = [trial[axis][-1] for trial in trials]
        assert result.by_trial[axis][7].tolist() == ends
        assert result[axis][7] == pytest.approx(np.mean(ends), abs=1e-9)


@pytest.mark.parametrize("experiment", ["walker", "maze"])
def test_a_vector_its_genome_and_its_network_agree_and_a_saved_champion_loads(experiment):
    problem = Problem(experiment, steps=100, link_cost=0.01)
    vectors = vectors_for(problem)
    champions = [problem.champion(vector) for vector in vectors]
    fitness = problem.evaluate(vectors)["fitness"].tolist()
    assert len(set(fitness)) > 3
    assert problem.evaluate_genomes(c.genome for c in champions)["fitness"].tolist() == fitness
    assert problem.evaluate_networks(c.network for c in champions)["fitness"].tolist() == fitness
    assert problem.evaluate(vectors[3])["fitness"].tolist() == fitness[3:4]
    assert problem.evaluate(vectors, generation=1)["fitness"].tolist() != fitness
    champions[3].save("best.json")
    assert neurogen_ros.load("best.json").network == champions[3].network


def test_our_own_search_gets_what_a_users_would():
    run = neurogen_ros.evolve("walker", **TINY)
    validated = Problem(run.folder).evaluate_genomes([run.champion.genome], trials="validation")
    assert validated["fitness"] == [run.summary["fitness"]]


def test_unlike_networks_are_evaluated_in_their_order():
    world = box(3, 3, (1, 1, 0))
    keys = {"world": world, "starts": "fixed", "khepera": QUIET, "varied": False}
    problem = Problem("explore", trials=1, steps=100, **keys)
    both = [("bias", "left", 0.5), ("bias", "right", 0.5)]
    networks = [
        problem.network(both, activation="clip_signed"),
        problem.network(both).model_dump(),  # tanh(0.5) of 12 units is 5.5, which rounds to 6
        problem.network(both, activation="clip_unit"),  # the middle of its range is at rest
        problem.network([("bias", 7, 1), (7, "left_backward", 1), (7, "right_backward", 1)], [7],
                        activation="clip_signed", sweeps=2),
        problem.network([(a, b, 2 * w) for a, b, w in both], activation="clip_signed"),
    ]  # fmt: skip
    travel = problem.evaluate_networks(networks)["x"] - 1
    assert travel == pytest.approx(np.array([6, 6, 0, -12, 12]) * 0.08, abs=1e-4)


def test_a_users_own_genetic_algorithm_improves_chromosomes():
    problem, rng = Problem("maze", trials=2, steps=200), np.random.default_rng(0)
    genomes, best = problem.random_genomes(60, rng), []
    for _ in range(15):
        fitness = problem.evaluate_genomes(genomes)["fitness"]
        best.append(fitness.max())
        parents = [genomes[index] for index in np.argsort(-fitness)[:10]]
        genomes = parents + problem.vary(parents * 5, rng, mates=parents[::-1] * 5)
    assert best == sorted(best)
    assert best[-1] > best[0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.evaluate(np.zeros((4, 17))), r"\[individual, 18\] .* not of shape \[4, 17\]"),
        (lambda p: p.evaluate([[math.nan] * 18]), "one has nan"),
        (lambda p: p.evaluate([]), "not of shape"),
        (lambda p: p.evaluate("text"), "finite numbers"),
        (lambda p: p.evaluate(np.zeros((125_001, 18))), "1,000,000 episodes"),
        (lambda p: p.evaluate(np.zeros(18), trials="test"), "should be training, validation"),
        (lambda p: p.evaluate(np.zeros(18), generation=-1), "a whole number from 0"),
        (lambda p: p.evaluate_genomes([[300] * 18]), "18 whole numbers from 0 to 255"),
        (lambda p: p.evaluate_genomes([[0.5] * 18]), "18 whole numbers"),
        (lambda p: p.random_genomes(0, 1), "count: "),
        (lambda p: p.random_genomes("3", 1), "count: "),
        (lambda p: p.random_genomes(3, -1), "rng: "),
        (lambda p: p.network([5]), "a link is"),
        (lambda p: p.champion(np.zeros(18)).save("."), "is a folder"),
        (lambda p: p.evaluate_networks([]), "from one individual"),
        (lambda p: p.evaluate_networks([{"links": []}]), "network: activation: missing"),
        (lambda p: p.network([("ir1", "lfet", 1)]), "no neuron 'lfet'.* did you mean left"),
        (lambda p: p.network([("ir1", "left", 1001)]), "past the limit of 1000"),
        (lambda p: p.champion(np.zeros((2, 18))), "one vector, not 2"),
        (lambda p: p.champion(network=neurogen_ros.load("cartpole").network), "does not fit"),
        (lambda _: Problem("walker", population=5), "population: has no effect: only evolve"),
        (lambda _: Problem("walker", evaluation="service"), "the Python API has no nodes"),
    ],
)
def test_a_bad_argument_gets_one_line(call, message):
    with pytest.raises(NeurogenError, match=message):
        call(Problem("walker"))


def test_a_fitness_gets_each_trials_world_and_little_memory_however_many_there_are(monkeypatch):
    def east_in_the_square(trials):
        assert [trial.world for trial in trials[:2]] == ["rectangle", "square"]
        return (
            sum(trial["x"][-1] for trial in trials if trial.world == "square") + trials[-1]["y"][0]
        )

    def evaluated():
        problem = Problem("walker", fitness=east_in_the_square, trials=200, steps=500)
        tracemalloc.start()
        fitness = problem.evaluate(vectors_for(problem, 2))["fitness"].tolist()
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return fitness, peak

    whole, much = evaluated()
    for module in evaluator, simulator:
        monkeypatch.setattr(module, "RECORDED_STEPS", 4000)
    in_pieces, little = evaluated()
    assert in_pieces == whole
    assert little < much / 10


def test_a_survivor_keeps_its_own_network_wherever_it_stands_in_the_next_generation():
    problem = neurogen_ros.Problem("maze", trials=2, steps=50)
    genomes, trials = problem.random_genomes(9, 0), problem.task.trials("training")
    expected = problem.evaluate_genomes(genomes)["x"]
    for chosen in [0, 1, 2, 3], [4, 3, 0, 5, 3, 4], [5, 0], [6, 7, 8]:
        result = problem.evaluate_unchecked([genomes[n] for n in chosen], trials)
        assert result["x"].tolist() == expected[chosen].tolist()

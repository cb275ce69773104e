"""One contract for every search with every encoding, then what is particular to each."""

import json

import cmaes
import numpy as np
import pytest
import scipy.linalg

from neurogen_ros.encodings import ENCODINGS
from neurogen_ros.search import SEARCHES
from neurogen_ros.search.gaussian import Gaussian
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.settings.migration import migrated_search
from neurogen_ros.settings.parts import make_encoding, make_search, make_task


def search_for(experiment="walker", **keys):
    settings = load_settings(experiment, keys)
    task = make_task(settings)
    return make_search(settings, make_encoding(settings, task))


@pytest.fixture(params=[(s, e) for s in SEARCHES for e in ENCODINGS], ids="-".join)
def new_search(request):
    name, encoding = request.param
    keys = {"growth.weights": "evolved"} if encoding == "grown" else {}
    keys |= {"cmaes.sigma": 0.3} if name in ("cmaes", "tuned") else {}
    keys |= {"tuned": {"shaping": 3, "population": 12}} if name == "tuned" else {}
    return lambda **more: search_for(search=name, encoding=encoding, population=20, **keys, **more)


def advance(search, generations):
    """Reward large weights."""
    for _ in range(generations):
        search.tell(np.array([search.encoding.weights(genome).mean() for genome in search.ask()]))
    return search


def test_it_climbs_and_keeps_its_population_sorted(new_search, request):
    gains = []
    for seed in range(1, 11):
        first, last = advance(new_search(seed=seed), 1), advance(new_search(seed=seed), 40)
        gains.append(last.fitness.mean() - first.fitness.mean())
    # On whole chromosomes it stalls, at a gain of 0.35 with a deviation of 0.13 between seeds.
    stalls = request.node.callspec.id == "cmaes-grown"
    assert np.mean(gains) > (0.2 if stalls else 0.7)
    assert (np.diff(last.fitness) <= 0).all()
    assert len(last.encoding.decode(last.genomes)) == len(last.fitness)


@pytest.mark.parametrize("pause", [0, 2, 3, 5])
def test_it_continues_exactly_from_its_state(new_search, pause):
    resumed = new_search()
    resumed.restore(json.loads(json.dumps(advance(new_search(), pause).state())))
    assert advance(resumed, 8 - pause).state() == advance(new_search(), 8).state()


def test_cmaes_resumes_where_the_fitnesses_that_the_first_release_stored_had_led_it():
    resumed, told = search_for("explore"), np.random.default_rng(0).random((5, 48))
    seed = int(np.random.default_rng([1, 100, 0, 0]).integers(2**32))
    released = cmaes.CMA(np.zeros(resumed.encoding.dimension), 0.5, seed=seed, population_size=48)
    for fitness in told:
        vectors = [released.ask() for _ in fitness]
        released.tell(list(zip(vectors, -fitness, strict=True)))
    resumed.restore(migrated_search({"told": told.tolist()}, search_for("explore")))
    assert resumed.genomes[0] == pytest.approx(vectors[told[-1].argmax()])
    assert resumed.gaussian.mean == pytest.approx(released.mean)
    assert advance(resumed, 2).generation == 7


@pytest.mark.parametrize(("dimension", "population"), [(1, 4), (5, 12), (30, 7), (8, 300)])
@pytest.mark.parametrize("ranked", [False, True])
def test_a_gaussian_adapts_as_the_cmaes_librarys_does(dimension, population, ranked):
    rng, zeros = np.random.default_rng(0), np.zeros(dimension)
    ours = Gaussian(zeros, 0.7, np.eye(dimension), zeros, zeros)
    theirs = cmaes.CMA(zeros, 0.7, population_size=population)
    for generation in range(1, 7):
        draws = rng.standard_normal((population, dimension))
        draws = draws[np.argsort(draws.sum(axis=1))] if ranked else draws  # as on a slope
        steps = draws @ scipy.linalg.sqrtm(ours.covariance).real  # the root that it whitens by
        theirs.tell(list(zip(ours.mean + ours.sigma * steps, range(population), strict=True)))
        ours.adapt(draws, steps, generation)
    assert ours.mean == pytest.approx(theirs.mean, rel=1e-5)
    assert ours.sigma**2 * ours.covariance == pytest.approx(theirs._sigma**2 * theirs._C, rel=1e-4)


def test_cmaes_solves_a_turned_ellipsoid_as_soon_as_that_library():
    size = search_for("explore").encoding.dimension
    turn = scipy.linalg.orth(np.random.default_rng(0).normal(size=(size, size)))

    def cost(vectors):
        return (((np.array(vectors) - 1) @ turn * np.geomspace(1, 100, size)) ** 2).sum(axis=1)

    ours = search_for("explore")
    theirs = cmaes.CMA(np.zeros(size), 0.5, seed=1, population_size=48)
    while cost([ours.gaussian.mean]) > 1e-4 and not ours.converged:
        ours.tell(-cost(ours.ask()))
    while cost([theirs.mean]) > 1e-4:
        vectors = [theirs.ask() for _ in range(48)]
        theirs.tell(list(zip(vectors, cost(vectors), strict=True)))
    assert ours.generation == pytest.approx(theirs.generation, rel=0.15)


@pytest.mark.parametrize(
    ("fitness", "latest"),
    [(lambda _: 1.0, 30), (lambda genome: -abs(genome[0]), 3000), (np.linalg.norm, 3000)],
    ids=["plateau", "ridge", "no summit"],
)
def test_cmaes_knows_when_to_give_up(fitness, latest):
    search = search_for("explore")
    while not search.converged and search.generation < latest:
        search.tell(np.array([fitness(genome) for genome in search.ask()], float))
    assert 10 < search.generation < latest


def test_the_seed_matters(new_search):
    assert advance(new_search(seed=1), 2).state() != advance(new_search(seed=2), 2).state()


def test_calls_out_of_order_and_bad_fitnesses_are_errors(new_search):
    search = new_search()
    with pytest.raises(RuntimeError, match="before ask"):
        search.tell(np.zeros(20))
    search.ask()
    with pytest.raises(RuntimeError, match="twice"):
        search.ask()
    for fitness in np.zeros(19), np.full(20, np.nan):
        with pytest.raises(ValueError, match="20 finite numbers"):
            search.tell(fitness)


@pytest.mark.parametrize(("fresh", "asked"), [(False, 20), (True, 100)])
def test_steady_state_replaces_the_worst_fifth_and_rescores_only_on_new_trials(fresh, asked):
    search = advance(search_for("michel_cartpole", fresh_trials=fresh), 1)
    before = search.genomes
    assert len(search.ask()) == asked
    search.tell(np.full(asked, -9.0))
    survivors = {id(genome) for genome in search.genomes}
    assert [id(genome) in survivors for genome in before] == [True] * 80 + [False] * 20


def test_truncation_gives_the_best_twenty_five_offspring_each_with_4_percent_of_bits_flipped():
    search = advance(search_for(network="hidden"), 1)
    parents = np.unpackbits(np.array(search.genomes), axis=1)
    children = np.unpackbits(np.array(search.ask()), axis=1)
    flips = (children[:, None] != parents).mean(axis=2)
    assert np.bincount(flips.argmin(axis=1)).tolist() == [5] * 20
    assert flips.min(axis=1).mean() == pytest.approx(0.04, abs=0.003)


@pytest.mark.parametrize(("network", "size"), [("perceptron", 18), ("clocks", 22), ("hidden", 52)])
def test_walkers_genomes_are_so_many_bytes_and_start_within_one(network, size):
    search = search_for(network=network)
    genomes = search.ask()
    assert {genome.nbytes for genome in genomes} == {size}
    assert 0.95 < np.abs(search.encoding.decode(genomes).links["weight"]).max() <= 1.02
    extremes = search.encoding.decode([np.resize(np.array([0, 255], np.uint8), size)])
    assert extremes.links["weight"][:2].tolist() == [-10, 10]


def test_tuning_changes_weights_but_not_the_shape():
    search = advance(search_for("cartpole", tuned={"shaping": 2}), 3)
    batch = search.encoding.decode(search.genomes)
    shapes = {
        tuple((k.source, k.target) for k in batch.network(n).links) for n in range(len(batch))
    }
    assert len(shapes) == 1
    assert len({genome.tobytes() for genome in search.genomes}) > 1


def in_rounds(**keys):
    return search_for("cartpole", tuned={"shaping": 2, "tuning": 3, "population": 6} | keys)


@pytest.mark.parametrize("pause", [4, 5, 6, 7, 8, 11])
def test_it_continues_exactly_in_any_stage_of_any_round(pause):
    resumed = in_rounds()
    resumed.restore(json.loads(json.dumps(advance(in_rounds(), pause).state())))
    assert advance(resumed, 14 - pause).state() == advance(in_rounds(), 14).state()


def test_a_fifth_of_the_current_stage_counts_as_selected():
    search = in_rounds(population=10)
    assert advance(search, 2).selected == round(search.breeding.population / 5)
    assert advance(search, 1).selected == 2


def test_rounds_alternate_until_the_last_is_over():
    search, sizes = in_rounds(rounds=2), []
    while not search.converged:
        sizes.append(len(advance(search, 1).genomes))
    assert sizes == [search.breeding.population] * 2 + [6] * 3 + sizes[:5]


def test_a_round_goes_on_along_the_ridge_that_the_last_one_found():
    keys = {"shaping": 1, "tuning": 40, "population": 32}
    frozen = {"motifs": 1e-9, "mutation": 0, "addition": 0, "deletion": 0}
    search = search_for("cartpole", tuned=keys, growth=frozen)
    for _ in range(43):  # the last is the first to tune in the second round
        weights = [search.encoding.weights(genome)[:2] for genome in search.ask()]
        search.tell(np.array([-np.ptp(own) if len(own) > 1 else -99 for own in weights]))
    first, second = np.array(weights).T[:2]
    assert np.std(first - second) < 0.2 * np.std(first + second)

"""One contract for every encoding."""

import json

import numpy as np
import pytest
from helpers import problem_for

from neurogen_ros.encodings import ENCODINGS
from neurogen_ros.encodings.base import packed

pytestmark = pytest.mark.kernels


@pytest.fixture(
    params=[(e, task) for e in ENCODINGS for task in ("maze", "cartpole")], ids="-".join
)
def encoding(request):
    name, experiment = request.param
    return problem_for(experiment, encoding=name).encoding


def genomes_of(encoding):
    rng = np.random.default_rng(0)
    parents = encoding.random(20, rng)
    vectors = rng.normal(0, 30, (5, encoding.dimension))
    return [*parents, *encoding.vary(parents, parents[::-1], rng), *encoding.from_vectors(vectors)]


def test_a_genome_survives_being_stored_and_carried(encoding):
    genomes = genomes_of(encoding)
    for genome, adopted in zip(genomes, encoding.adopt(genomes, encoding), strict=True):
        listed = encoding.parse(json.loads(json.dumps(genome.tolist())))
        for copy in listed, encoding.unpack(packed(genome)), adopted:
            assert (copy.dtype, copy.tolist()) == (genome.dtype, genome.tolist())


def test_a_network_depends_on_its_genome_alone_and_is_pruned_if_it_says_so(encoding):
    genomes = genomes_of(encoding)
    batch = encoding.decode(genomes)
    for index in range(0, len(genomes), 4):
        assert encoding.decode([genomes[index]]).network(0) == batch.network(index)
    unsure = type(batch)(batch.frame, batch.links, batch.bounds)
    assert batch.pruned().digests() == unsure.pruned().digests()


def test_varying_leaves_the_parents_be_and_its_own_weights_change_nothing(encoding):
    rng = np.random.default_rng(1)
    parents = encoding.random(30, rng)
    before = [parent.copy() for parent in parents]
    children = encoding.vary(parents, [], rng)
    assert all(map(np.array_equal, parents, before))
    assert not all(map(np.array_equal, parents, children))
    [same] = encoding.with_weights(parents[0], encoding.weights(parents[0])[None])
    assert np.array_equal(same, parents[0])


@pytest.mark.parametrize("bad", [[], [1e9], [[0.5] * 4], [[float("nan")] * 4], "text"])
def test_what_is_no_genome_is_refused(encoding, bad):
    with pytest.raises(ValueError, match=r"genome|chromosome|convert"):
        encoding.parse(bad)


@pytest.mark.parametrize(("hidden_bias", "biased"), [(False, 2), (True, 2 + 3)])
def test_hidden_neurons_have_a_bias_if_asked(hidden_bias, biased):
    problem = problem_for("walker", layered={"hidden": 3, "hidden_bias": hidden_bias})
    network = problem.champion(np.ones(problem.dimension)).network
    assert sum(network.neurons[link.source].name == "bias" for link in network.links) == biased

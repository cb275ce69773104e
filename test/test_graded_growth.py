"""Graded synapses, motifs, and growth with one of its mechanisms taken away."""

import math
from pathlib import Path

import numpy as np
import pytest
from helpers import problem_for
from hypothesis import given
from hypothesis import strategies as st

from neurogen_ros.encodings.neurogenesis import chromosome
from neurogen_ros.encodings.neurogenesis.embryo import CELLS
from neurogen_ros.network.paths import on_a_path, working_size
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.settings.parts import make_encoding, make_task

pytestmark = pytest.mark.kernels

DISTANCE, BIAS, LEFT, LEFT_BACK, RIGHT, RIGHT_BACK = range(6)  # the cell types of `maze`
HALF = 5000  # of the weight field: sinh(asinh(100) / 2), which is 7.036


def encoding_for(experiment="maze", **keys):
    settings = load_settings(experiment, keys)
    return make_encoding(settings, make_task(settings))


def genes_of(*genes):
    rows = [(a, chromosome.FUNCTIONS.index(f), b, *rest, 0, a)[:5] for a, f, b, *rest in genes]
    return np.array(rows, np.int32)


def weights_of(*genes, **keys):
    return encoding_for(**keys).decode([genes_of(*genes)]).links["weight"]


def graded_by(*secreting, **keys):
    """Return the weight from each distance sensor, graded by what some genes secrete."""
    return weights_of((RIGHT, "EXT_A", 8), *secreting, (DISTANCE, "LINK_A", 8, HALF, 9), **keys)


def test_a_protein_that_nothing_secretes_grades_nothing():
    links = (BIAS, "LINK_A", 8, -HALF, BIAS), (BIAS, "LINK_A", 8, HALF, 20)
    assert weights_of((LEFT, "EXT_A", 8), *links) == pytest.approx([-7.036, 7.036], abs=1e-3)


def test_a_weight_follows_the_cube_root_of_a_field_that_is_worked_out_here():
    encoding = encoding_for(robot="epuck")  # its sensors are 30 degrees apart or more
    torus, places = encoding.plan.torus, encoding.plan.first_cells["place"]
    field = np.zeros(len(torus.neighbours))
    for _ in range(20):
        field[places[encoding.frame.inputs.index("bias")]] += 1
        field = 0.7 * field + 0.05 * field[torus.neighbours].sum(axis=1)
    expected = 7.036 * np.cbrt(np.minimum(8 * field[places[:8]], 1))
    assert graded_by((BIAS, "EXT_A", 9), robot="epuck") == pytest.approx(expected, rel=1e-3)
    assert expected[2] > 5 * expected[0] > 0  # the front counts far more than the side


def test_an_activator_and_a_repressor_tell_left_from_right():
    weights = graded_by((LEFT, "EXT_A", 9), (RIGHT, "EXT_R", 9), robot="epuck")
    assert (weights[:3] > 0).all()
    assert weights[:6] == pytest.approx(-weights[5::-1], rel=1e-3)


def test_a_gene_pulls_about_as_hard_on_any_ring():
    ungraded = (RIGHT, "EXT_A", 8), (DISTANCE, "LINK_A", 8, HALF, DISTANCE)
    for robot in "ring16", "ring48":  # twelve arcs of 30 degrees
        assert weights_of(*ungraded, robot=robot).sum() == pytest.approx(12 * 7.036, rel=1e-3)
    few, many = (graded_by((BIAS, "EXT_A", 9), robot=own).sum() for own in ("ring16", "ring48"))
    assert many == pytest.approx(few, rel=0.2)


def test_each_mechanism_can_be_taken_away():
    def embryo(*genes, **growth):
        encoding = encoding_for(growth=growth)
        batch, grown = encoding.develop([genes_of(*genes)], encoding.plan)
        return batch.links, grown.places[: grown.counts[CELLS]].tolist()

    seeking = (LEFT, "EXT_A", 8), (DISTANCE, "LINK_A", 8)
    assert [len(embryo(*seeking, diffusion=own)[0]) for own in (0.3, 0)] == [8, 0]
    assert [len(embryo((BIAS, "CELL_A", 8), division=own)[1]) for own in (True, False)] == [14, 13]
    calling, unmoved = (LEFT, "EXT_A", RIGHT), embryo((LEFT, "EXT_A", 8))[1]
    assert embryo(calling, migration=False)[1] == unmoved != embryo(calling)[1]


@pytest.mark.parametrize("experiment", ["maze", "cartpole", "t_maze", "homing"])
def test_nearly_all_links_of_motifs_work_and_few_of_random_genes(experiment):
    def working(**growth):
        encoding = encoding_for(experiment, growth=growth)
        batch = encoding.decode(encoding.random(100, np.random.default_rng(0)))
        links = np.split(batch.links, batch.bounds[1:-1])
        return np.array([on_a_path(batch.frame, own).sum() for own in links]), len(batch.links)

    (useful, grown), (by_chance, _) = working(), working(motifs=0)
    assert useful.sum() > 0.9 * grown
    assert np.median(useful) > 3 * np.median(by_chance)


def test_a_chromosome_of_motifs_does_not_depend_on_the_number_of_sensors():
    few, many = (
        encoding_for(robot=own).random(5, np.random.default_rng(0)) for own in ("epuck", "ring48")
    )
    assert all(map(np.array_equal, few, many))


@given(st.integers(0, 2**32), st.integers(1, 40))
def test_varied_chromosomes_stay_sound_and_within_their_length(seed, longest):
    rates = {"motifs": 5, "mutation": 0.1, "addition": 0.1, "crossover": 0.5}
    encoding = encoding_for("t_maze", growth={"genes": longest, "max_genes": longest, **rates})
    rng = np.random.default_rng(seed)
    genomes = encoding.random(4, rng)
    for _ in range(3):
        genomes = encoding.vary(genomes, genomes[::-1], rng)
    assert all(0 < len(encoding.parse(genome.tolist())) <= longest for genome in genomes)
    weights = encoding.decode(genomes).links["weight"]
    assert (np.abs(weights) <= 100.001).all()


def test_motifs_stop_when_the_proteins_run_out():
    encoding = encoding_for("t_maze", growth={"max_genes": 1000, "motifs": 10})
    crowded = genes_of(*((protein, "INT_A", protein) for protein in range(500)))
    for child in encoding.vary([crowded] * 20, [], np.random.default_rng(0)):
        assert len(encoding.parse(child.tolist())) < 510


def test_only_the_weights_of_working_links_are_tuned():
    genes = genes_of(
        (LEFT, "EXT_A", 8),
        (DISTANCE, "LINK_A", 8, HALF, DISTANCE),
        (RIGHT, "LINK_A", 8, 1),  # no input drives that motor
        (30, "LINK_A", 8, 2),  # it is never switched on
    )
    assert encoding_for().weights(genes) == pytest.approx([math.asinh(7.036) * 4], rel=1e-3)


def test_only_what_lies_between_an_input_and_an_output_is_counted():
    links = [("ir0_near", "a", 1), ("a", "a", 1), ("a", "left", 1), ("a", "left", 2)]
    links += [("undriven", "left", 1), ("bias", "unheard", 1)]
    links += [("bias", "silenced", 0), ("silenced", "right", 1)]
    network = problem_for("maze").network(links, ["a", "undriven", "unheard", "silenced"])
    assert working_size(network) == (3, 1)


def test_graded_weights_bring_their_search_and_the_papers_keep_theirs():
    def chosen(experiment, **keys):
        settings = load_settings(experiment, keys)
        return settings.search, settings.growth.layout, settings.growth.mutation

    ours, papers = ("tuned", "rings", 0.002), ("steady_state", "body", 0.03)
    Path("mine.yaml").write_text("task: maze\n")
    assert chosen("mine.yaml") == chosen("explore", encoding="grown") == ours
    assert chosen("michel_maze") == chosen("mine.yaml", growth={"weights": "table"}) == papers
    assert chosen("explore", encoding="grown", search="cmaes")[0] == "cmaes"
    assert chosen("mine.yaml", growth={"mutation": 0})[2] == 0
    assert load_settings("maze", {"restart_after": "null"}).restart_after is None
    assert load_settings("maze", {"learning.rate": 1}).growth.plastic

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from neurogen_ros.encodings.neurogenesis import chromosome, space
from neurogen_ros.encodings.neurogenesis.embryo import CELLS
from neurogen_ros.encodings.neurogenesis.options import GrowthOptions
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.settings.parts import make_encoding, make_task

pytestmark = pytest.mark.kernels

X, THETA, FORCE = range(3)  # the cart-pole's cell types, which are also its first neurons
WEIGHTS = (1.0, -1.0, 0.1, -0.1, 10.0, -10.0, 0.8, -0.8)  # section 7.3.1


def encoding_for(experiment="michel_cartpole", **keys):
    settings = load_settings(experiment, keys)
    task = make_task(settings)
    return make_encoding(settings, task)


def genes_of(*genes):
    rows = [(a, chromosome.FUNCTIONS.index(f), b, *weight, 0)[:4] for a, f, b, *weight in genes]
    return np.array(rows, np.int32)


def develop(*genes, **keys):
    encoding = encoding_for(**keys)
    batch, embryo = encoding.develop([genes_of(*genes)], encoding.plan)
    links = [(k.source, k.target, k.weight) for k in batch.network(0).links]
    return links, embryo, encoding.plan


def field_of(embryo, protein):
    return embryo.fields.levels[embryo.fields.field_of[protein]]


def spot(plan, place):
    return space.centres(plan.torus)[place]


@njit
def diffused(torus, reached, field, steps):
    other = np.zeros_like(field)
    for _ in range(steps):
        reached[0], reached[1] = space.diffuse(torus, 0.3, reached, field, other)
        field, other = other, field
    return field


def drop_at(torus, row, column, steps):
    field = np.zeros(len(torus.neighbours), np.float32)
    field[torus.places[row, column]] = 1
    return diffused(torus, np.array([row, row]), field, steps)


@pytest.mark.parametrize(("row", "column"), [(0, 0), (27, 37), (13, 0), (14, 20), (27, 5)])
def test_diffusion_conserves_protein_and_is_the_same_in_six_directions(row, column):
    torus = space.make_torus(38, 28)
    centre = torus.places[row, column]
    first = drop_at(torus, row, column, 1)
    assert first[centre] == pytest.approx(0.7)
    assert first[torus.neighbours[centre]] == pytest.approx([0.05] * 6)
    assert drop_at(torus, row, column, 200)[torus.places].sum() == pytest.approx(1, abs=1e-5)
    field, rays = drop_at(torus, row, column, 12), np.full(6, centre)
    for _ in range(10):
        rays = torus.neighbours[rays, range(6)]
        assert field[rays] == pytest.approx([field[rays[0]]] * 6, rel=1e-5, abs=0)
        assert field[rays[0]] > 0


@given(st.integers(16, 70), st.integers(8, 20), st.integers(0, 10_000), st.integers(1, 30))
def test_a_drop_spreads_as_the_equation_says_on_any_torus(width, half_height, place, steps):
    torus = space.make_torus(width, 2 * half_height)
    row, column = divmod(place % torus.places.size, width)
    expected = np.zeros(len(torus.neighbours))
    expected[torus.places[row, column]] = 1
    for _ in range(steps):
        expected += 0.3 / 6 * (expected[torus.neighbours] - expected[:, None]).sum(axis=1)
    field = drop_at(torus, row, column, steps)
    assert field[torus.places] == pytest.approx(expected[torus.places], rel=1e-4, abs=1e-30)
    assert field[space.NOWHERE] == 0


@pytest.mark.parametrize(("width", "height"), [(38, 28), (17, 16), (16, 50)])
def test_neighbours_are_one_hexagon_apart_round_the_torus(width, height):
    torus = space.make_torus(width, height)
    points, size = space.centres(torus), np.array([width, height * space.ROW_SPACING])
    apart = points[torus.neighbours[torus.places]] - points[torus.places][:, :, None]
    apart = (apart + size / 2) % size - size / 2
    angles = np.radians(np.arange(0, 360, 60))
    assert np.allclose(apart, np.column_stack([np.cos(angles), np.sin(angles)]))


def test_a_known_network_grows():
    links, _, _ = develop(
        (FORCE, "EXT_A", 4), (THETA, "LINK_A", 4),
        (FORCE, "EXT_A", 6), (X, "LINK_A", 6),
        (FORCE, "LINK_A", 7),  # nothing secretes 7, so this axon stays on its own cell
    )  # fmt: skip
    assert links == [(THETA, FORCE, 10), (X, FORCE, 0.8), (FORCE, FORCE, -0.8)]


@pytest.mark.parametrize("protein", range(8, 16))
def test_an_axons_id_picks_its_synapse(protein):
    links, _, _ = develop((FORCE, "LINK_A", protein))
    assert links == [(FORCE, FORCE, WEIGHTS[protein - 8])]


def test_the_robots_synapses_include_both_plastic_kinds():
    motor = 4  # after the distance sensors, two bumpers and the bias
    genes = genes_of(*((motor, "LINK_A", protein) for protein in range(8)))
    links = encoding_for("michel_maze").decode([genes]).network(0).links
    assert [k.weight for k in links[:6]] == [0.5, -0.5, 1, -1, 5, -5]
    assert [k.rule for k in links[5:]] == ["fixed", "hebbian", "anti_hebbian"]
    innate = encoding_for("michel_maze", growth={"plastic": False}).decode([genes]).network(0)
    assert {k.rule for k in innate.links} == {"fixed"}


def test_an_evolved_weight_is_the_cube_of_its_field():
    links, _, _ = develop(
        (FORCE, "LINK_A", 3, -5000), growth={"weights": "evolved", "max_weight": 16}
    )
    assert links == [(FORCE, FORCE, -2)]


def test_an_internal_activator_switches_a_gene_on_in_its_own_cell_alone():
    shared = (FORCE, "EXT_A", 4), (5, "LINK_A", 4)
    assert develop(*shared)[0] == []
    assert develop(*shared, (X, "INT_A", 5))[0] == [(X, FORCE, 10)]


def test_an_internal_repressor_cancels_an_activator():
    shared = (FORCE, "EXT_A", 4), (5, "LINK_A", 4), (X, "INT_A", 5), (THETA, "INT_A", 5)
    assert develop(*shared, (X, "INT_R", 5))[0] == [(THETA, FORCE, 10)]


def test_an_external_activator_reaches_other_cells():
    links, embryo, plan = develop((FORCE, "EXT_A", 4), (4, "LINK_A", 4))
    assert sorted(source for source, _, _ in links) == [X, THETA, FORCE]
    assert field_of(embryo, 4)[plan.torus.places].sum() == pytest.approx(20)  # one a step


def test_an_external_repressor_shields_the_cells_near_it():
    links, embryo, _ = develop(
        (FORCE, "EXT_A", 4), (FORCE, "EXT_A", 5), (X, "EXT_R", 5), (5, "LINK_A", 4)
    )
    assert links == [(FORCE, FORCE, 10)]
    assert field_of(embryo, 5)[embryo.places[X]] < 0


def test_a_repulsive_axon_runs_down_the_gradient():
    assert develop((FORCE, "EXT_A", 4), (X, "LINK_R", 4))[0] == []
    assert develop((FORCE, "EXT_R", 4), (X, "LINK_R", 4))[0] == [(X, FORCE, 10)]


@pytest.mark.parametrize(
    ("division", "secretion", "approaches"),
    [
        ("CELL_A", "EXT_A", True),
        ("CELL_A", "EXT_R", False),
        ("CELL_R", "EXT_A", False),
        ("CELL_R", "EXT_R", True),
    ],
)
def test_a_daughter_migrates_by_the_four_rules(division, secretion, approaches):
    # A chain of proteins delays the division until the gradient of 5 has reached the mother.
    delay = [(earlier, "INT_A", later) for earlier, later in itertools.pairwise([X, *range(6, 14)])]
    _, embryo, plan = develop((FORCE, secretion, 5), *delay, (13, division, 5))
    assert embryo.counts[CELLS] == 4
    mother, source, daughter = (spot(plan, embryo.places[n]) for n in (X, FORCE, 3))
    assert embryo.types[3] == 5
    distance = np.linalg.norm(daughter - source)
    assert (
        distance == pytest.approx(1) if approaches else distance > np.linalg.norm(mother - source)
    )


def test_a_daughter_that_nothing_draws_away_dies_unless_she_may_stay():
    assert develop((X, "CELL_A", 5))[1].counts[CELLS] == 3
    _, embryo, plan = develop((X, "CELL_A", 5), growth={"daughters": "stay_beside"})
    assert embryo.counts[CELLS] == 4
    assert embryo.places[3] in plan.torus.neighbours[embryo.places[X]]


@pytest.mark.parametrize("size", [(38, 28), (16, 16), (61, 40)])
@pytest.mark.parametrize("layout", ["body", "rows", "far_rows"])
def test_layouts_give_each_cell_a_hexagon(layout, size):
    keys = {"layout": layout, "width": size[0], "height": size[1]}
    plan = encoding_for("michel_maze", growth=keys, clocks=True).plan
    assert len(set(plan.first_cells["place"].tolist())) == 17
    assert plan.first_cells["type"].tolist() == [0] * 8 + list(range(1, 10))
    x, y = spot(plan, plan.first_cells["place"]).T
    if layout == "body":
        assert (np.diff(x[:6]) > 0).all()
        assert y[2] > y[0] > y[6]
    else:
        assert len(set(y[:13])) == len(set(y[13:])) == 1
        assert y[0] - y[13] > (5 if layout == "far_rows" else 3)


GENE = st.tuples(
    st.integers(0, 9), st.integers(0, 7), st.integers(0, 9), st.integers(-10000, 10000)
)


@given(st.lists(GENE, min_size=1, max_size=200), st.sampled_from(["leave_or_die", "stay_beside"]))
def test_any_chromosome_grows_a_valid_network_within_the_caps(genes, daughters):
    encoding = encoding_for("michel_maze", growth={"daughters": daughters})
    genome = np.array(genes, np.int32)
    batch, embryo = encoding.develop([genome], encoding.plan)
    network, cells = batch.network(0), embryo.places[: embryo.counts[CELLS]]
    assert len(network.neurons) <= len(cells) <= 48
    assert len(network.links) <= 256
    assert len(set(cells.tolist())) == len(cells) == (embryo.occupant >= 0).sum()
    assert all(network.neurons[link.target].role != "input" for link in network.links)
    # Whatever grew before it must leave no trace.
    others = encoding.random(3, np.random.default_rng(len(genes)))
    assert encoding.decode([*others, genome]).network(3) == network


@pytest.mark.parametrize("experiment", ["michel_maze", "maze"])
def test_the_fields_that_are_kept_change_no_network(experiment):
    def encoding():
        return encoding_for(experiment, growth={"width": 120, "height": 120})  # keeps 70 fields

    genomes = encoding().random(6, np.random.default_rng(0))
    first_times = [encoding().decode([genome]).digests()[0] for genome in genomes]
    assert encoding().decode(genomes * 50).digests() == first_times * 50


def test_the_longest_chromosome_with_the_highest_ids_grows():
    rng = np.random.default_rng(0)
    genes = chromosome.genes_from(rng.random((1000, 4)), chromosome.MAX_PROTEINS, GrowthOptions())
    genes[:, chromosome.ID] %= 8
    encoding = encoding_for(
        "michel_maze", growth={"max_cells": 256, "max_axons": 8192, "steps": 200}
    )
    assert 0 < len(encoding.decode([encoding.parse(genes.tolist())]).network(0).links) <= 8192


def mutated(genes, **rates):
    settings = GrowthOptions(
        weights="table", **{"mutation": 0, "addition": 0, "deletion": 0} | rates
    )
    return chromosome.mutated([genes] * 200, settings, 3, np.random.default_rng(1))


def test_addition_keeps_old_genes_and_widens_the_range_of_new_ids():
    old = np.tile(np.array([7, 1, 7, 12345], np.int32), (60, 1))  # no new gene has this weight
    children = mutated(old, addition=0.1)
    assert np.mean([len(child) for child in children]) == pytest.approx(66, abs=0.5)
    for child in children:
        assert child[child[:, 3] == 12345].tolist() == old.tolist()
        assert child[:, [0, 2]].max() < len(child) // 2
    assert max(child[:, 0].max() for child in children) >= 30


def test_deletion_and_mutation_keep_to_their_rates_and_to_the_limits():
    genes = np.full((50, 4), -1, np.int32)
    assert np.mean([len(c) for c in mutated(genes, deletion=0.2)]) == pytest.approx(40, abs=0.6)
    assert np.mean(np.array(mutated(genes, mutation=0.1)) != -1) == pytest.approx(0.1, abs=0.01)
    assert min(len(child) for child in mutated(genes[:2], deletion=0.9)) == 1
    assert max(len(child) for child in mutated(genes, addition=0.1, max_genes=54)) == 54


def test_crossover_joins_a_head_to_a_tail_of_another_length():
    short, long = np.zeros((10, 4), np.int32), np.ones((30, 4), np.int32)
    children = chromosome.crossed([short] * 100, [long] * 100, 1, np.random.default_rng(0))
    assert all((np.diff(child[:, 0]) >= 0).all() and 10 <= len(child) <= 30 for child in children)
    assert len({len(child) for child in children}) > 10

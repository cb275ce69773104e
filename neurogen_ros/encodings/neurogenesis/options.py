"""The keys of Michel's morphogenesis, and of the variation of its chromosomes."""

from collections.abc import Container
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from neurogen_ros.formats.documents import parse_yaml
from neurogen_ros.network.network import MAX_LINKS, MAX_NEURONS, MAX_WEIGHT
from neurogen_ros.options import (
    CROSSOVER,
    DECODING,
    MUTATION,
    NEW_GENES,
    RANDOM_GENOMES,
    Need,
    Options,
    Share,
    option,
)

MAX_GENES = 1000

EVOLVED_WEIGHTS = Need("weights come from a table; add growth.weights:=graded")
GRADED_WEIGHTS = Need("motifs need growth.weights:=graded")
MOTIFS = Need("growth.motifs is 0")
NEW_CELLS = Need("no motif makes a cell")
DIVISION = Need("growth.division is false")
PLASTIC_SYNAPSES = Need("this plant's synapses are all fixed")
BODY_LAYOUT = Need("the first cells are not laid out on a robot's body")

# What suits graded weights, in place of the defaults that follow the paper.
GRADED_DEFAULTS = {
    "search": "tuned",
    "restart_after": 150,
    "growth.layout": "rings",
    "growth.daughters": "stay_beside",
    "growth.max_cells": 96,
    "growth.max_axons": 2048,
    "growth.max_weight": 100.0,
    "growth.initial_weight": 0.5,
    "growth.plastic": False,
    "growth.genes": 24,
    "growth.mutation": 0.002,
    "growth.addition": 0.002,
    "growth.crossover": 0.0,
    "steady_state.renewal": 0.8,
    "steady_state.tournament": 3,
    "tuned.shaping": 4,
    "tuned.tuning": 50,
    "tuned.population": 16,
    "tuned.rounds": 1000,
}

_Bearing = Annotated[float, Field(ge=-180, le=180)]


def _from_text(value: Any) -> Any:
    return parse_yaml(value, "growth.bearings")[0] if isinstance(value, str) else value


class GrowthOptions(Options):
    """The section ``growth``."""

    SECTION = "growth"
    NEEDS = (DECODING,)

    width: int = option(38, "Hexagons across the torus.", ge=16, le=256)
    height: int = option(28, "Rows of hexagons (even).", ge=16, le=256, multiple_of=2)
    steps: int = option(20, "Steps of growth.", ge=1, le=200)
    diffusion: float = option(0.3, "The diffusion coefficient K.", ge=0, le=0.5)
    division: bool = option(True, "Let cells divide.")
    migration: bool = option(True, "Let cells move along the field of their type.")
    max_cells: int = option(48, "Cells at which division stops.", ge=1, le=MAX_NEURONS)
    max_axons: int = option(256, "Axons at which sprouting stops.", ge=1, le=MAX_LINKS)
    layout: Literal["body", "rows", "far_rows", "rings"] = option(
        "body", "Where the input and output cells start (the paper's 1, 2 and 3, and ours)."
    )
    bearings: Annotated[list[_Bearing] | None, BeforeValidator(_from_text)] = option(
        None,
        "Degrees at which the distance sensors' cells lie (default: the robot's).",
        BODY_LAYOUT,
    )
    daughters: Literal["leave_or_die", "stay_beside"] = option(
        "leave_or_die", "The fate of a new cell that no gradient draws away."
    )
    weights: Literal["graded", "table", "evolved"] = option(
        "graded",
        "A synapse's weight comes from its gene and a protein's level, from its axon's id as in "
        "the paper, or from its gene alone.",
    )
    max_weight: float = option(
        10.0, "Largest evolved weight.", EVOLVED_WEIGHTS, gt=0, le=MAX_WEIGHT
    )
    initial_weight: float = option(
        10.0,
        "Largest evolved weight in a newly drawn gene.",
        EVOLVED_WEIGHTS,
        NEW_GENES,
        gt=0,
        le=MAX_WEIGHT,
    )
    plastic: bool = option(
        True, "Let the Khepera's two plastic synapse types learn.", PLASTIC_SYNAPSES
    )
    genes: int = option(16, "Genes in a random chromosome.", RANDOM_GENOMES, ge=1, le=MAX_GENES)
    motifs: float = option(
        0.5,
        "Motifs added to each child, on average. With 0, random chromosomes have none either.",
        GRADED_WEIGHTS,
        MUTATION,
        ge=0,
        le=10,
    )
    new_cells: Share = option(
        0.15, "Share of motifs that make a cell.", GRADED_WEIGHTS, MOTIFS, DIVISION, MUTATION
    )
    latches: Share = option(
        0.5,
        "Share of those cells that excite themselves.",
        GRADED_WEIGHTS,
        MOTIFS,
        NEW_CELLS,
        MUTATION,
    )
    feedback: Share = option(
        0.15, "Share of motifs' axons that do not leave an input.", GRADED_WEIGHTS, MOTIFS, MUTATION
    )
    max_genes: int = option(256, "Genes at which addition stops.", MUTATION, ge=1, le=MAX_GENES)
    mutation: Share = option(0.03, "Chance that each field of a gene is drawn anew.", MUTATION)
    addition: Share = option(0.02, "Chance that a new gene is added beside each gene.", MUTATION)
    deletion: Share = option(0.02, "Chance that each gene is deleted.", MUTATION)
    crossover: Share = option(0.5, "Chance that a child has two parents.", CROSSOVER)
    nudging: Share = option(
        0.3, "Chance that each evolved weight is nudged.", EVOLVED_WEIGHTS, MUTATION
    )

    def conflict(self, idle: Container[str]) -> str | None:
        """A random chromosome must be within the limit."""
        both = "growth.genes" not in idle and "growth.max_genes" not in idle
        too_many = both and self.genes > self.max_genes
        return "growth.genes is above growth.max_genes" if too_many else None

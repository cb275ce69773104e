"""The nested settings: one section for each plant, task, encoding and search that has any."""

from typing import Annotated, Literal

from pydantic import Field

from neurogen_ros.formats.documents import Model
from neurogen_ros.formats.world import World

MAX_GENES = 1000
MAX_NEURONS = 256
MAX_LINKS = 8192
MAX_WEIGHT = 1000.0
MAX_MERGED_WEIGHT = MAX_WEIGHT * MAX_LINKS  # of parallel links that have become one
MAX_TRIALS = 10_000
MAX_STEPS = 1_000_000

Share = Annotated[float, Field(ge=0, le=1)]
Trials = Annotated[int, Field(ge=1, le=MAX_TRIALS)]
Steps = Annotated[int, Field(ge=1, le=MAX_STEPS)]
Starts = Literal["random", "fixed"]
Worlds = Annotated[list[World], Field(max_length=64)]
Activation = Literal["clip_unit", "clip_signed", "logistic", "tanh"]


class TrialPlan(Model):
    """Trials other than those of training. What is unset is as in training."""

    trials: Trials | None = Field(None, description="Episodes (default: as in training).")
    steps: Steps | None = Field(None, description="Steps in each (default: as in training).")
    starts: Starts | None = Field(None, description="Their starts (default: as in training).")
    world: Worlds = Field([], description="Their worlds (default: as in training).")


class Validation(TrialPlan):
    """The fixed trials on which the champion is chosen."""

    every: int = Field(10, ge=1, le=1000, description="Generations between validations.")
    contenders: int = Field(4, ge=1, le=100, description="The fittest that are validated then.")


class HeldOut(TrialPlan):
    """The trials that `score` runs, which no choice depends on."""

    population: bool = Field(False, description="Also score the whole last generation on them.")


class KheperaSettings(Model):
    """How the Khepera is driven and disturbed."""

    max_speed: int = Field(12, ge=1, le=40, description="Top wheel speed, in units of 8 mm/s.")
    bumpers: bool = Field(True, description="Give the network the two bumpers as inputs.")
    motor_noise: float = Field(
        0.05, ge=0, le=0.2, description="Standard deviation of a wheel's travel, as a share of it."
    )
    sensor_noise: float = Field(
        1.0, ge=0, le=10, description="Factor on the profile's sensor noise."
    )
    margin: float = Field(
        0.0, ge=0, le=0.03, description="Metres from a contact within which a step is a close call."
    )
    stop_on_contact: bool = Field(False, description="End a trial when the robot hits something.")
    swapped: Share = Field(
        0.0, description="Share of trials in which the left and right sensors change places."
    )
    glare: int = Field(
        0, ge=0, le=1023, description="Most that a sensor reads too high, drawn for each trial."
    )


class CartPoleSettings(Model):
    """The single pole's simulation and fitness."""

    period: float = Field(0.02, ge=0.0005, le=0.1, description="Seconds in one Euler step.")
    threshold: Share = Field(
        0.0, description="A trial no longer than this share of `steps` ends the evaluation."
    )
    effort: Share = Field(
        0.0, description="Share of a step's reward that full force costs in training."
    )
    spread: Share = Field(
        0.9, description="Range of random starts, as a share of 2.4 m, 1.5 m/s, 36° and 86°/s."
    )


class MazeSettings(Model):
    """The maze's fitness."""

    fitness: Literal["laps", "distance"] = Field(
        "laps", description="Net turns around the centre, or the furthest distance from the start."
    )
    contact_cost: float = Field(
        0.0, ge=0, le=10, description="Divides the fitness by (1 + close calls) to this power."
    )
    clean_trials: int = Field(
        0,
        ge=0,
        le=MAX_TRIALS,
        description="Further validation trials, as long as the held-out ones, that must all be "
        "free of contact before `target` counts as met.",
    )


class ExplorationSettings(Model):
    """The exploration task's cells and fitness."""

    cell: float = Field(0.1, ge=0.02, le=10, description="Side of a cell, in metres.")
    fitness: Literal["coverage", "walker"] = Field(
        "coverage", description="Mean share of cells, or Walker's sum of cells and spare steps."
    )


class Learning(Model):
    """The constants of Hebbian and anti-Hebbian links."""

    rate: float = Field(0.1, ge=0, le=100, description="Weight change a step at full activity.")
    bound: float = Field(5.0, gt=0, le=MAX_WEIGHT, description="Largest size of a plastic weight.")


class GrowthSettings(Model):
    """Michel's morphogenesis, and the variation of its chromosomes."""

    width: int = Field(38, ge=16, le=256, description="Hexagons across the torus.")
    height: int = Field(28, ge=16, le=256, multiple_of=2, description="Rows of hexagons (even).")
    steps: int = Field(20, ge=1, le=200, description="Steps of growth.")
    diffusion: float = Field(0.3, gt=0, le=0.5, description="The diffusion coefficient K.")
    max_cells: int = Field(48, ge=1, le=MAX_NEURONS, description="Cells at which division stops.")
    max_axons: int = Field(256, ge=1, le=MAX_LINKS, description="Axons at which sprouting stops.")
    layout: Literal["body", "rows", "far_rows"] = Field(
        "body", description="Where the input and output cells start (the paper's 1, 2 and 3)."
    )
    daughters: Literal["leave_or_die", "stay_beside"] = Field(
        "leave_or_die", description="The fate of a new cell that no gradient draws away."
    )
    weights: Literal["table", "evolved"] = Field(
        "table", description="A synapse's weight comes from its axon's id, or from its gene."
    )
    max_weight: float = Field(10.0, gt=0, le=MAX_WEIGHT, description="Largest evolved weight.")
    initial_weight: float = Field(
        10.0, gt=0, le=MAX_WEIGHT, description="Largest evolved weight in a newly drawn gene."
    )
    plastic: bool = Field(True, description="Let the Khepera's two plastic synapse types learn.")
    genes: int = Field(16, ge=1, le=MAX_GENES, description="Genes in a random chromosome.")
    max_genes: int = Field(256, ge=1, le=MAX_GENES, description="Genes at which addition stops.")
    mutation: Share = Field(0.03, description="Chance that each field of a gene is drawn anew.")
    addition: Share = Field(0.02, description="Chance that a new gene is added beside each gene.")
    deletion: Share = Field(0.02, description="Chance that each gene is deleted.")
    crossover: Share = Field(0.5, description="Chance that a child has two parents.")
    nudging: Share = Field(0.3, description="Chance that each evolved weight is nudged.")


class LayeredSettings(Model):
    """A network of fixed shape, whose genome is its weights."""

    hidden: int = Field(0, ge=0, le=64, description="Hidden neurons, in one layer with no bias.")
    recurrent: bool = Field(
        False, description="Link the hidden neurons (with none, the outputs) to one another."
    )
    shortcuts: bool = Field(False, description="Also link inputs to outputs past a hidden layer.")
    genome: Literal["bytes", "floats"] = Field("bytes", description="How a weight is stored.")
    max_weight: float = Field(10.0, gt=0, le=MAX_WEIGHT, description="Largest size of a weight.")
    initial_weight: float = Field(
        1.0, gt=0, le=MAX_WEIGHT, description="Largest size of a weight in a random genome."
    )
    mutation: Share = Field(0.04, description="Chance that each bit flips, or each float moves.")


class SteadyStateSettings(Model):
    """Michel's genetic algorithm."""

    renewal: float = Field(0.2, gt=0, lt=1, description="Share replaced in each generation.")
    tournament: int = Field(2, ge=1, le=100, description="Survivors that vie to be each parent.")


class TruncationSettings(Model):
    """Walker's genetic algorithm."""

    selected: float = Field(0.2, gt=0, le=1, description="Share that has offspring.")


class CmaesSettings(Model):
    """The covariance matrix adaptation evolution strategy."""

    sigma: float = Field(1.0, ge=1e-6, le=100, description="The initial step size.")


class TunedSettings(Model):
    """The steady-state algorithm followed by CMA-ES, over and over."""

    shaping: int = Field(50, ge=1, description="Generations that search for a network's shape.")
    tuning: int = Field(200, ge=1, description="Generations that then tune its weights.")
    population: int = Field(32, ge=4, le=256, description="Individuals while tuning.")

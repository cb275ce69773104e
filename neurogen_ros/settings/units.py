"""What a fitness is measured in, so that a number meant for one measure never serves another."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import ConfigDict, create_model

from neurogen_ros.formats.documents import Document
from neurogen_ros.settings.schema import Experiment
from neurogen_ros.settings.sections import TrialPlan

_KEYS = ("task", "trials", "steps", "validation", "maze", "exploration")  # that decide the unit


class Unit(NamedTuple):
    """What is counted, and over how much."""

    quantity: str
    extent: str

    def __str__(self) -> str:
        return f"{self.quantity}, {self.extent}"


def fitness_unit(experiment: Experiment, plan: TrialPlan | None = None) -> Unit:
    """Return the unit of the task's fitness in training, or in the trials of a plan."""
    trials = (plan and plan.trials) or experiment.trials
    steps = (plan and plan.steps) or experiment.steps
    mean, total = f"in {steps:,} steps", f"summed over {trials:,} trials of {steps:,} steps"
    cells = f"cells of {experiment.exploration.cell:g} m"
    match experiment.task:
        case "maze":
            return Unit("laps" if experiment.maze.fitness == "laps" else "metres", mean)
        case "exploration" if experiment.exploration.fitness == "coverage":
            return Unit(f"share of {cells}", mean)
        case "exploration":
            return Unit(f"{cells} and spare steps", total)
        case "balancing":
            return Unit("steps balanced", total)
        case "double_pole":
            validating = plan is experiment.validation
            return Unit("share of steps balanced" if validating else "damping fitness", mean)
    return Unit(f"fitness of {experiment.task}", total)


def validation_unit(keys: Mapping[str, Any]) -> Unit:
    """Return the unit of ``target`` under some keys, which need not make a whole experiment."""
    fields: dict[str, Any] = {
        name: (Experiment.model_fields[name].annotation, Experiment.model_fields[name])
        for name in _KEYS
    }
    deciding = create_model("Deciding", __config__=ConfigDict(extra="ignore"), **fields)
    experiment = Experiment.model_construct(**dict(Document(dict(keys)).validate(deciding)))
    return fitness_unit(experiment, experiment.validation)

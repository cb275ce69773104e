"""A network as users read it: the ``network`` of a champion file."""

from collections import Counter
from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from neurogen_ros.formats.documents import Model
from neurogen_ros.options import Need, Options, option

MAX_NEURONS = 256
MAX_LINKS = 8192
MAX_WEIGHT = 1000.0
MAX_MERGED_WEIGHT = MAX_WEIGHT * MAX_LINKS  # of parallel links that have become one
MAX_SWEEPS = 16

PLASTIC_LINKS = Need("no link is plastic")

Activation = Literal["clip_unit", "clip_signed", "logistic", "tanh"]
Role = Literal["input", "output", "hidden"]
Rule = Literal["fixed", "hebbian", "anti_hebbian"]


class Learning(Options):
    """The constants of Hebbian and anti-Hebbian links."""

    SECTION = "learning"
    NEEDS = (PLASTIC_LINKS,)

    rate: float = option(0.1, "Weight change a step at full activity.", ge=0, le=100)
    bound: float = option(5.0, "Largest size of a plastic weight.", gt=0, le=MAX_WEIGHT)


class Neuron(Model):
    """A neuron. The names of inputs and outputs connect them to a plant."""

    name: str = Field(max_length=100)
    role: Role


class Link(Model):
    """A link between two neurons, by their places in the list."""

    model_config = ConfigDict(populate_by_name=True, serialize_by_alias=True)

    source: int = Field(alias="from", ge=0)
    target: int = Field(alias="to", ge=0)
    weight: float = Field(ge=-MAX_MERGED_WEIGHT, le=MAX_MERGED_WEIGHT)
    rule: Rule = "fixed"


class Network(Model):
    """A dynamical network. Links into inputs have no effect."""

    activation: Activation
    sweeps: int = Field(1, ge=1, le=MAX_SWEEPS)
    learning: Learning = Field(default_factory=Learning)
    neurons: list[Neuron] = Field(min_length=1, max_length=MAX_NEURONS)
    links: list[Link] = Field(max_length=MAX_LINKS)

    @property
    def is_plastic(self) -> bool:
        """Whether any link learns."""
        return any(link.rule != "fixed" for link in self.links)

    def names(self, role: Role) -> tuple[str, ...]:
        """Return the names of the neurons with a role, in order."""
        return tuple(neuron.name for neuron in self.neurons if neuron.role == role)

    def within_limits(self) -> Self:
        """Return it, or raise a ValueError for a weight that only merging may reach."""
        for index, link in enumerate(self.links):
            if abs(link.weight) > MAX_WEIGHT:
                raise ValueError(f"the weight of link {index} is past the limit of {MAX_WEIGHT:g}")
        return self

    @model_validator(mode="after")
    def _connected(self) -> Self:
        name, uses = Counter(self.names("input") + self.names("output") or [""]).most_common(1)[0]
        if uses > 1:
            raise ValueError(f"two neurons are named {name!r}")
        for index, link in enumerate(self.links):
            if max(link.source, link.target) >= len(self.neurons):
                raise ValueError(f"link {index} names a neuron that is not in the list")
        return self

"""How a part declares its keys, and when each of them has an effect.

A key needs some conditions to hold. The parts in use and the command each provide some, and a key
whose needs are not all provided is neither accepted, shown nor stored.
"""

import functools
from collections.abc import Container, Set
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import Field
from pydantic.fields import FieldInfo

from neurogen_ros.formats.documents import Model

Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class Need:
    """A condition, by the words that explain why a key has no effect without it."""

    reason: str


# The command provides these.
DECODING = Need("a champion's network is already made")
TRAINING = Need("a champion is past training")
SEARCHING = Need("only evolve and study search")
SCORING = Need("run drives one episode, for duration seconds, and scores none")
SIMULATION = Need("only the simulator has this")
CHAMPION = Need("only score and run take a champion")
# The experiment provides these.
CHROMOSOMES = Need("only a chromosome can be grown again")
ROBOT = Need("this task's plant is not a robot in a world")
VARIED = Need("no trial has a varied robot; add varied:=true")
TARGET = Need("there is no target")
RANDOM_STARTS = Need("no trial has a random start")
RANDOM_GENOMES = Need("start_from gives the first genomes")
MUTATION = Need("this search does not mutate genomes")
CROSSOVER = Need("this search does not cross genomes")
NEW_GENES = Need("start_from gives the first genomes, and this search does not mutate them")
# It provides these too. But a key that lacks one stays stored, since a later command may heed it.
TASK_FITNESS = Need("your own function takes the place of the task's fitness")
CHANCE = Need("nothing in these trials is random")
FRESHNESS = Need("nothing in the training trials is random")


def option(default: Any, description: str, *needs: Need, **limits: Any) -> Any:
    """Declare a key. ``limits`` are pydantic's, such as ``ge`` and ``le``."""
    info: Any = Field(default, description=description, **limits)
    info.metadata.extend(needs)
    return info


class Key(NamedTuple):
    """One key that users can set."""

    info: FieldInfo
    needs: tuple[Need, ...]


class Options(Model):
    """Some keys of one section. Several parts may add keys to the same section.

    Attributes:
        SECTION: What comes before the dot; empty for keys that have none.
        NEEDS: What all of these keys need.
    """

    SECTION: ClassVar[str] = ""
    NEEDS: ClassVar[tuple[Need, ...]] = ()

    @classmethod
    def dotted(cls, name: str) -> str:
        """Return the key of a field."""
        return f"{cls.SECTION}.{name}" if cls.SECTION else name

    @classmethod
    @functools.cache
    def declared(cls) -> dict[str, Key]:
        """Return the keys, which are the fields that have a description."""
        return {
            cls.dotted(name): Key(
                info, (*cls.NEEDS, *(need for need in info.metadata if isinstance(need, Need)))
            )
            for name, info in cls.model_fields.items()
            if info.description
        }

    def conflict(self, idle: Container[str]) -> str | None:
        """Say why those of its keys that are not idle do not go together, if they do not."""
        return None


class Part:
    """A task, plant, encoding or search. Making one is quick: slow work waits until it is needed.

    Attributes:
        OPTIONS: Its constructor's last arguments are one of each of these.
    """

    OPTIONS: ClassVar[tuple[type[Options], ...]] = ()

    def provides(self) -> Set[Need]:
        """Return the conditions that hold because of this part, as it is set."""
        return set()

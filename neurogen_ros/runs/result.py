"""What an evaluation gives."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from neurogen_ros.plants.base import Floats, Plant, Starts
from neurogen_ros.tasks.base import Task
from neurogen_ros.tasks.trials import Outcomes, Trials


class Result(Mapping[str, Floats]):
    """A number for each individual, by name.

    It holds the ``fitness``, the figures that ``neurogen score`` prints, and the mean over the
    trials of every measure.
    """

    def __init__(
        self,
        fitness: Floats,
        outcomes: Outcomes,
        task: Task[Plant],
        starts_of: Callable[[Trials], Starts],
    ) -> None:
        self._fitness, self._outcomes = fitness, outcomes
        self._task, self._starts_of = task, starts_of

    @cached_property
    def by_trial(self) -> dict[str, Floats]:
        """Every measure, as [individual, trial]."""
        return dict(self._task.in_the_world(self._outcomes, self._starts_of(self._outcomes.trials)))

    @cached_property
    def worlds(self) -> list[str | None]:
        """The name of each trial's world."""
        return list(map(self._task.plant.world_name, self._starts_of(self._outcomes.trials)))

    @cached_property
    def figures(self) -> dict[str, Floats]:
        """The fitness, and what ``neurogen score`` prints beside it."""
        return {"fitness": self._fitness, **self._task.figures(self._outcomes)}

    def __getitem__(self, name: str) -> Floats:
        if name == "fitness":
            return self._fitness
        if name in self._outcomes.names:
            return self.by_trial[name].mean(axis=1)
        if name not in self.figures:
            raise KeyError(f"no {name!r}; a result has {', '.join(self)}")
        return self.figures[name]

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self.figures, *self._outcomes.names]))

    def __len__(self) -> int:
        return len({*self.figures, *self._outcomes.names})

    def __repr__(self) -> str:
        return f"<Result of {len(self._fitness):,} individuals: {', '.join(self)}>"

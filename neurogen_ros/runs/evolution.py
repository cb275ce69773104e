"""The evolutionary loop: ask, evaluate, tell; choose a champion; restart when stuck."""

from typing import Any, NamedTuple

import numpy as np
from pydantic import ConfigDict
from pydantic.dataclasses import dataclass

from neurogen_ros.encodings.base import Genome
from neurogen_ros.runs.problem import Problem
from neurogen_ros.search.base import Search
from neurogen_ros.settings.migration import migrated_search
from neurogen_ros.settings.parts import make_search
from neurogen_ros.settings.start_from import adopted


class Row(NamedTuple):
    """One line of ``history.csv``. Lengths are in genes, or in weights."""

    generation: int
    evaluations: int
    attempt: int
    best: float
    mean: float
    mean_length: float
    best_length: int


@dataclass(frozen=True, config=ConfigDict(arbitrary_types_allowed=True))
class Contender:
    """One of the best of a generation, once it is validated."""

    genome: np.ndarray  # type: ignore[type-arg]
    generation: int
    fitness: float
    solved: bool


@dataclass
class Counters:
    """How far a run has come."""

    generations: int = 0
    evaluations: int = 0
    validations: int = 0
    validated_at: int = 0
    attempt: int = 0
    attempt_best: float | None = None  # in validation
    improved_at: int = 0  # the generation in which attempt_best rose, or the attempt began


class Evolution:
    """All the state of a run. Nothing in it depends on the clock, the workers or the route.

    Attributes:
        champion: The best so far in validation.
        remarks: What start-up says of the run.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.experiment = problem, problem.settings
        self._ancestors, remarks = adopted(problem.settings, problem.encoding)
        self.remarks = [*problem.settings.remarks, *remarks, *problem.task.plant.remarks()]
        self.counters = Counters()
        self.search = self._new_search()
        self.champion: Contender | None = None

    @property
    def finished(self) -> bool:
        """Whether the task is solved or the budget spent."""
        solved = self.champion is not None and self.champion.solved
        return solved or self.counters.generations >= self.experiment.generations

    def step(self) -> Row:
        """Breed and score one generation."""
        counters = self.counters
        if self._stuck():
            self.validate()
            counters.attempt += 1
            counters.attempt_best, counters.improved_at = None, counters.generations
            self.search = self._new_search()
        number = counters.generations if self.experiment.fresh_trials else 0
        genomes = self.search.ask()
        trials = self.problem.task.trials("training", number)
        self.search.tell(self.problem.evaluate_unchecked(genomes, trials)["fitness"])
        counters.generations += 1
        counters.evaluations += len(genomes)

        population, fitness = self.search.genomes, self.search.fitness
        if counters.generations % self.experiment.validation.every == 0:
            self.validate()
        return Row(
            counters.generations,
            counters.evaluations,
            counters.attempt,
            float(fitness[0]),
            float(fitness.sum()) / len(fitness),
            sum(map(len, population)) / len(population),
            len(population[0]),
        )

    def validate(self) -> None:
        """Let this generation's best challenge the champion, on the fixed validation trials."""
        counters, generation = self.counters, self.counters.generations
        if counters.validated_at == generation:
            return
        genomes = self.search.genomes[: self.experiment.validation.contenders]
        if self.champion is None:  # so that a run never ends with less than it was given
            genomes = self._ancestors[:1] + genomes
        problem = self.problem
        trials = problem.task.trials("validation")
        scores = problem.evaluate_unchecked(genomes, trials)["fitness"].tolist()
        counters.validations += len(genomes)
        counters.validated_at = generation
        for genome, fitness in zip(genomes, scores, strict=True):
            if counters.attempt_best is not None and fitness <= counters.attempt_best:
                continue
            counters.attempt_best, counters.improved_at = fitness, generation
            solved = problem.evaluator.solved(problem.decode([genome]), fitness)
            best = self.champion
            if best is None or (solved, fitness) > (best.solved, best.fitness):
                self.champion = Contender(genome, generation, fitness, solved)

    def best_genome(self) -> Genome:
        """Return the champion's; or else the fittest in training, or else the first to be tried."""
        if self.champion:
            return self.champion.genome
        return (self.search.genomes or self._new_search().ask())[0]

    def state(self) -> dict[str, Any]:
        """Return, as plain data, all that ``restore`` needs."""
        champion = self.champion
        return {
            "counters": dict(vars(self.counters)),
            "champion": champion and {**vars(champion), "genome": champion.genome.tolist()},
            "search": self.search.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        """Continue from where ``state`` was taken."""
        self.counters = Counters(**state["counters"])
        if stored := state["champion"]:
            genome = self.problem.encoding.parse(stored["genome"])
            self.champion = Contender(**{**stored, "genome": genome})
        self.search = self._new_search()
        self.search.restore(migrated_search(state["search"], self._new_search()))

    def _new_search(self) -> Search:
        encoding, attempt = self.problem.encoding, self.counters.attempt
        return make_search(self.experiment, encoding, attempt, self._ancestors)

    def _stuck(self) -> bool:
        patience = self.experiment.restart_after or float("inf")
        stale = self.counters.generations - self.counters.improved_at >= patience
        return stale or self.search.converged

"""The evolutionary loop: ask, decode, score, tell; choose a champion; restart when stuck."""

from typing import Any, NamedTuple

import numpy as np
from pydantic import ConfigDict
from pydantic.dataclasses import dataclass

from neurogen_ros.compiled.workers import Workers
from neurogen_ros.encodings import make_encoding
from neurogen_ros.encodings.base import Genomes
from neurogen_ros.network.batch import Batch
from neurogen_ros.runs.scoring import Scorer
from neurogen_ros.search import make_search

_DECODED_AT_ONCE = 1000  # genomes, by each worker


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
    """

    def __init__(self, scorer: Scorer, workers: Workers) -> None:
        self.scorer, self._workers = scorer, workers
        self.task, self.experiment = scorer.task, scorer.task.experiment
        self.encoding = make_encoding(self.experiment, self.task.inputs, self.task.ports)
        self.search = make_search(self.experiment, self.encoding)
        self.counters = Counters()
        self.champion: Contender | None = None
        # Compile or load the kernels now: before the clock starts, and before a motor moves.
        self.decode(self.encoding.random(1, np.random.default_rng(0))).pruned()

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
            self.search = make_search(self.experiment, self.encoding, counters.attempt)
        number = counters.generations if self.experiment.fresh_trials else 0
        genomes = self.search.ask()
        trials = self.task.trials("training", number)
        self.search.tell(self.scorer.fitness(self.decode(genomes), trials))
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
        networks = self.decode(genomes)
        scores = self.scorer.fitness(networks, self.task.trials("validation")).tolist()
        counters.validations += len(genomes)
        counters.validated_at = generation
        for index, (genome, fitness) in enumerate(zip(genomes, scores, strict=True)):
            if counters.attempt_best is not None and fitness <= counters.attempt_best:
                continue
            counters.attempt_best, counters.improved_at = fitness, generation
            solved = self.scorer.solved(networks.take(np.array([index])), fitness)
            best = self.champion
            if best is None or (solved, fitness) > (best.solved, best.fitness):
                self.champion = Contender(genome, generation, fitness, solved)

    def decode(self, genomes: Genomes) -> Batch:
        """Decode on all workers."""
        pieces: list[tuple[range, Batch]] = []

        def decode_some(worker: int, indices: range) -> None:
            some = genomes[indices.start : indices.stop : indices.step]
            pieces.append((indices, self.encoding.decode(some, worker)))

        least = self.encoding.worth_a_thread
        self._workers.share(decode_some, len(genomes), least=least, most=_DECODED_AT_ONCE)
        if len(pieces) == 1:
            return pieces[0][1]
        places = np.concatenate([np.arange(r.start, r.stop, r.step) for r, _ in pieces])
        return Batch.joined([batch for _, batch in pieces]).take(np.argsort(places))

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
            self.champion = Contender(**{**stored, "genome": self.encoding.parse(stored["genome"])})
        self.search = make_search(self.experiment, self.encoding, self.counters.attempt)
        self.search.restore(state["search"])

    def _stuck(self) -> bool:
        patience = self.experiment.restart_after or float("inf")
        stale = self.counters.generations - self.counters.improved_at >= patience
        return stale or self.search.converged

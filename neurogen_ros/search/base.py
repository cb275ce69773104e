"""What a search is: ask for genomes, tell their fitness. It knows nothing of evaluation."""

from abc import ABC, abstractmethod
from collections.abc import Sequence, Set
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.encodings.base import Encoding, Genome, Genomes, packed
from neurogen_ros.options import Need, Part

SELECTED_SHARE = 0.2  # Walker's
_SEARCH_STREAM = 100  # keeps a search's random numbers apart from those of trials


class Breeding(NamedTuple):
    """What a search is told of its experiment.

    Attributes:
        fresh_trials: Whether a fitness holds for one generation alone.
        ancestors: The genomes to begin from, the best first; with none, random ones are drawn.
        round: Keeps apart the random numbers of a search that is made again within one attempt.
    """

    encoding: Encoding
    seed: int
    population: int
    fresh_trials: bool = True
    attempt: int = 0
    ancestors: Sequence[Genome] = ()
    round: int = 0


class Search(Part, ABC):
    """One attempt at an experiment, made as ``Search(breeding, *options)``.

    Random numbers are drawn afresh from (seed, attempt, generation), so none needs storing.

    Attributes:
        PROVIDES: The needs that it meets, such as those of the ways to vary a genome.
        generation: How many times it has been told.
        genomes: The population, the fittest first.
        fitness: Theirs.
        selected: How many of them a summary counts as the selected.
    """

    PROVIDES: ClassVar[tuple[Need, ...]] = ()

    def __init__(self, breeding: Breeding) -> None:
        self.breeding, self.encoding = breeding, breeding.encoding
        self.generation = 0
        self.genomes: list[Genome] = []
        self.fitness: NDArray[np.float64] = np.empty(0)
        self.selected = max(1, round(SELECTED_SHARE * breeding.population))
        self._asked: list[Genome] | None = None

    def provides(self) -> Set[Need]:
        """They do not depend on its options."""
        return set(self.PROVIDES)

    def check(self) -> None:
        """Raise a NeurogenError if it could not carry out every generation."""

    @property
    def converged(self) -> bool:
        """Whether further generations are of no use."""
        return False

    def ask(self) -> list[Genome]:
        """Return the genomes to evaluate next.

        Raises:
            RuntimeError: if the last ones have not been told.
        """
        if self._asked is not None:
            raise RuntimeError("ask() was called twice without tell()")
        self._asked = list(self._propose())
        return self._asked

    def tell(self, fitness: NDArray[np.float64]) -> None:
        """Take a fitness for each genome that ``ask`` returned.

        Raises:
            RuntimeError: if nothing was asked.
            ValueError: if a fitness is missing or not finite.
        """
        if self._asked is None:
            raise RuntimeError("tell() was called before ask()")
        if len(fitness) != len(self._asked) or not np.isfinite(fitness).all():
            raise ValueError(f"tell() needs {len(self._asked)} finite numbers")
        self._select(self._asked, fitness)
        self.generation += 1
        self._asked = None

    def state(self) -> dict[str, Any]:
        """Return, as plain data, all that ``restore`` needs."""
        genomes = [packed(genome) for genome in self.genomes]
        return {"generation": self.generation, "genomes": genomes, "fitness": self.fitness.tolist()}

    def restore(self, state: dict[str, Any]) -> None:
        """Continue, in a new search, from where ``state`` was taken."""
        self.generation = int(state["generation"])
        self.genomes = [self.encoding.unpack(genome) for genome in state["genomes"]]
        self.fitness = np.array(state["fitness"], np.float64)
        size = self.breeding.population if self.generation else 0
        if not len(self.genomes) == len(self.fitness) == size:
            raise ValueError("the population is not whole")

    def rng(self) -> np.random.Generator:
        """Return this generation's random numbers."""
        seed = self.breeding.seed, _SEARCH_STREAM, self.breeding.attempt, self.generation
        return np.random.default_rng((*seed, self.breeding.round) if self.breeding.round else seed)

    def _first_generation(self, rng: np.random.Generator) -> list[Genome]:
        """Return random genomes; or the ancestors, with mutants of them to fill the population."""
        size = self.breeding.population
        kept = list(self.breeding.ancestors[:size])
        if not kept:
            return self.encoding.random(size, rng)
        parents = [kept[n % len(kept)] for n in range(size - len(kept))]
        return kept + self.encoding.vary(parents, [], rng) if parents else kept

    @abstractmethod
    def _propose(self) -> Genomes:
        """Return new genomes. If they are fewer than the population, the fittest others stay."""

    def _select(self, genomes: list[Genome], fitness: NDArray[np.float64]) -> None:
        """Rank the new genomes with the survivors, which come behind any that equal them."""
        kept = self.breeding.population - len(genomes)
        genomes = genomes + self.genomes[:kept]
        fitness = np.concatenate([fitness, self.fitness[:kept]])
        order = np.argsort(-fitness, kind="stable")
        self.genomes, self.fitness = [genomes[index] for index in order.tolist()], fitness[order]

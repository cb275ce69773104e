"""Michel's steady-state genetic algorithm (section 7.3.2)."""

from neurogen_ros.encodings.base import Genomes
from neurogen_ros.options import CROSSOVER, FRESHNESS, MUTATION, SEARCHING, Options, option
from neurogen_ros.search.base import Breeding, Search


class SteadyStateOptions(Options):
    """The section ``steady_state``."""

    SECTION = "steady_state"
    NEEDS = (SEARCHING,)

    renewal: float = option(0.2, "Share replaced in each generation.", gt=0, lt=1)
    tournament: int = option(2, "Survivors that vie to be each parent.", ge=1, le=100)


class SteadyState(Search):
    """Children of the survivors, chosen by tournament, replace the worst."""

    OPTIONS = (SteadyStateOptions,)
    PROVIDES = (MUTATION, CROSSOVER, FRESHNESS)  # with fresh trials it scores survivors again

    def __init__(self, breeding: Breeding, options: SteadyStateOptions) -> None:
        super().__init__(breeding)
        self._options = options

    def _propose(self) -> Genomes:
        rng, size, options = self.rng(), self.breeding.population, self._options
        if not self.genomes:
            return self._first_generation(rng)
        births = min(max(1, round(options.renewal * size)), size - 1)
        survivors = self.genomes[: size - births]
        # The population is sorted, so the lowest index wins a tournament.
        winners = rng.integers(len(survivors), size=(options.tournament, 2, births)).min(axis=0)
        parents, mates = ([survivors[index] for index in row] for row in winners.tolist())
        children = self.encoding.vary(parents, mates, rng)
        return children + survivors if self.breeding.fresh_trials else children

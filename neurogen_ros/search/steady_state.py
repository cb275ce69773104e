"""Michel's steady-state genetic algorithm (section 7.3.2)."""

from neurogen_ros.encodings.base import Genome
from neurogen_ros.search.base import Search


class SteadyState(Search):
    """Children of the survivors, chosen by tournament, replace the worst."""

    def _propose(self) -> list[Genome]:
        rng = self._rng()
        size, settings = self.experiment.population, self.experiment.steady_state
        if not self.genomes:
            return self.encoding.random(size, rng)
        births = min(max(1, round(settings.renewal * size)), size - 1)
        survivors = self.genomes[: size - births]
        # The population is sorted, so the lowest index wins a tournament.
        winners = rng.integers(len(survivors), size=(settings.tournament, 2, births)).min(axis=0)
        parents, mates = ([survivors[index] for index in row] for row in winners.tolist())
        children = self.encoding.vary(parents, mates, rng)
        return children + survivors if self.experiment.fresh_trials else children

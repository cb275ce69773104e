"""Walker and Miglino's genetic algorithm (section 3)."""

from neurogen_ros.encodings.base import Genome
from neurogen_ros.search.base import Search
from neurogen_ros.settings.schema import Experiment


def selected_count(experiment: Experiment) -> int:
    """Return how many of a population have offspring."""
    return max(1, round(experiment.truncation.selected * experiment.population))


class Truncation(Search):
    """The fittest have equal numbers of mutated offspring, which replace everyone."""

    def _propose(self) -> list[Genome]:
        rng = self._rng()
        size, selected = self.experiment.population, selected_count(self.experiment)
        if not self.genomes:
            return self.encoding.random(size, rng)
        return self.encoding.vary([self.genomes[n % selected] for n in range(size)], [], rng)

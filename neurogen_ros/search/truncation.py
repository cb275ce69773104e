"""Walker and Miglino's genetic algorithm (section 3)."""

from neurogen_ros.encodings.base import Genomes
from neurogen_ros.options import MUTATION, SEARCHING, Options, option
from neurogen_ros.search.base import SELECTED_SHARE, Breeding, Search


class TruncationOptions(Options):
    """The section ``truncation``."""

    SECTION = "truncation"
    NEEDS = (SEARCHING,)

    selected: float = option(SELECTED_SHARE, "Share that has offspring.", gt=0, le=1)


class Truncation(Search):
    """The fittest have equal numbers of mutated offspring, which replace everyone."""

    OPTIONS = (TruncationOptions,)
    PROVIDES = (MUTATION,)

    def __init__(self, breeding: Breeding, options: TruncationOptions) -> None:
        super().__init__(breeding)
        self.selected = max(1, round(options.selected * breeding.population))

    def _propose(self) -> Genomes:
        rng = self.rng()
        if not self.genomes:
            return self._first_generation(rng)
        parents = [self.genomes[n % self.selected] for n in range(self.breeding.population)]
        return self.encoding.vary(parents, [], rng)

"""How a search is followed, paused and stopped from outside."""

import time

from neurogen_ros.runs.evolution import Contender, Row
from neurogen_ros.runs.problem import Problem


class StoppedError(Exception):
    """A route gave up in the middle of a batch, because the user stopped the search."""


class Observer:
    """This one does nothing."""

    @property
    def is_held(self) -> bool:
        """Whether the user has asked for a pause or a stop."""
        return False

    def may_go_on(self) -> bool:
        """Wait for as long as the search is paused, and return False if it is to stop."""
        return True

    def clock(self) -> float:
        """Return seconds that do not pass in a pause."""
        return time.perf_counter()

    def generation_done(self, row: Row) -> None:
        """Take a line of the history."""

    def champion_found(self, champion: Contender, problem: Problem) -> None:
        """Take the best so far in validation."""

    def search_done(self) -> None:
        """Only the held-out trials are left."""

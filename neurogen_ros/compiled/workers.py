"""Share a list of independent items among threads. Kernels release the interpreter's lock."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


class Workers:
    """A fixed number of workers, of which the calling thread is the first."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._helpers = ThreadPoolExecutor(max(count - 1, 1), "neurogen")

    def share(
        self, work: Callable[[int, range], None], items: int, *, least: int, most: int
    ) -> None:
        """Call ``work(worker, indices)`` until each index below ``items`` has been given once.

        Args:
            work: Handles the items at some indices, with the scratch space of one worker.
            items: How many there are.
            least: Fewer items than this are not worth waking a thread for.
            most: The most items in one call, so that Ctrl-C is heard between calls.
        """
        busy = max(1, min(self.count, items // least))
        for first in range(0, items, busy * most):
            last = min(items, first + busy * most)
            helping = [
                self._helpers.submit(work, worker, range(first + worker, last, busy))
                for worker in range(1, busy)
            ]
            work(0, range(first, last, busy))
            for helper in helping:
                helper.result()

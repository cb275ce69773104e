"""Share a list of independent items among threads. Kernels release the interpreter's lock."""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

HALT = np.zeros(1, np.uint8)  # while this is set, the loops of users' compiled code give up


class Workers:
    """A fixed number of workers, of which the calling thread is usually the first."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._helpers = ThreadPoolExecutor(max(count - 1, 1), "neurogen")
        self._first_worker = ThreadPoolExecutor(1, "neurogen")  # takes the first's place if need be

    def share(
        self,
        work: Callable[[int, range], None],
        items: int,
        *,
        least: int,
        most: int,
        interruptible: bool = False,
    ) -> None:
        """Call ``work(worker, indices)`` until each index below ``items`` has been given once.

        Args:
            work: Handles the items at some indices, with the scratch space of one worker.
            items: How many there are.
            least: Fewer items than this are not worth waking a thread for.
            most: The most items in one call, so that Ctrl-C is heard between calls.
            interruptible: As for ``run``.
        """
        busy = max(1, min(self.count, items // least))
        for first in range(0, items, busy * most):
            last = min(items, first + busy * most)
            shares = [range(first + worker, last, busy) for worker in range(busy)]
            self.run(
                [functools.partial(work, *own) for own in enumerate(shares)],
                interruptible=interruptible,
            )

    def run(self, calls: Sequence[Callable[[], None]], *, interruptible: bool = False) -> None:
        """Make some calls at once, and leave none running.

        Python hears Ctrl-C only between kernels. If they are ``interruptible``, this thread makes
        none itself, and so can halt them.
        """
        handed_over = [self._helpers.submit(call) for call in calls[1:]]
        try:
            if interruptible:
                handed_over.insert(0, self._first_worker.submit(calls[0]))
            else:
                calls[0]()
            for future in handed_over:
                future.result()
        except BaseException:
            HALT[0] = interruptible
            wait(handed_over)
            HALT[0] = False
            raise

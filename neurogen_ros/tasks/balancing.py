"""Balance one pole from positions alone (Michel, section 7)."""

import itertools
import math
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.cache import inlined, kernel
from neurogen_ros.compiled.lanes import Lanes, Rows, absolute, allocate, rows, where
from neurogen_ros.network.step import NetworkBlock
from neurogen_ros.plants import cartpole
from neurogen_ros.plants.cartpole import Carts, move_one_pole, place, sense, upright
from neurogen_ros.settings.schema import Experiment
from neurogen_ros.tasks.base import Floats, Outcomes, RunOne, Task, Trajectory, Trials
from neurogen_ros.tasks.episodes import COMMON_MEASURES, Job, run_episodes

GENERALISATION = Trials("generalisation", 0, 625, 1000)

EFFORT = len(COMMON_MEASURES)

_TO_SI = (1, 1, math.radians(1), math.radians(1))

Start = tuple[float, float, float, float]  # m, m/s, degrees, degrees/s


class Uptime(NamedTuple):
    """The tally of a block of carts."""

    measures: Rows


@inlined
def _begin(carts: Carts, tally: Uptime) -> None:
    """Every measure starts at zero."""


@inlined
def _count(carts: Carts, tally: Uptime, step: int, running: Lanes) -> Lanes:
    going = upright(carts)
    effort = absolute(rows(carts.command)[0]) * (1 / cartpole.MAX_FORCE)
    rows(tally.measures)[EFFORT] += where(running & going, effort, 0.0)
    return going


@kernel
def _run(carts: Carts, tally: Uptime, networks: NetworkBlock, job: Job) -> None:
    run_episodes(place, sense, move_one_pole, _begin, _count, carts, tally, networks, job)


class Balancing(Task):
    """Fitness is the sum of the steps balanced, up to the first trial that misses the threshold."""

    MEASURES: ClassVar[tuple[str, ...]] = (*COMMON_MEASURES, "effort")
    run: Callable[..., None] = staticmethod(_run)

    POLES: ClassVar = 1
    FIXED_STARTS: ClassVar[tuple[Start, ...]] = (  # the paper's Table 3
        (2.0, 0.0, 1.8, 0.0),
        (0.0, 0.0, 18.0, 0.0),
        (0.0, 0.0, -9.0, -21.5),
        (0.0, 0.0, -18.0, 0.0),
        (0.0, 0.0, 0.0, 43.0),
        (0.0, 0.0, 0.0, 0.0),
    )
    RANGES: ClassVar[Start] = (2.4, 1.5, 36.0, 86.0)
    GRID: ClassVar = (-0.9, -0.45, 0.0, 0.45, 0.9)  # shares of RANGES

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self.sensed = tuple(self.ports.observations)
        self.period = experiment.cartpole.period

    def block(self) -> tuple[Carts, Any]:
        """Allocate carts and their tally."""
        return cartpole.make_carts(self.POLES, self.period), Uptime(allocate(len(self.MEASURES)))

    def draw_starts(self, trials: Trials, seed: tuple[int, ...], *, fixed: bool) -> NDArray[Any]:
        """Take the 625, the paper's own in turn, or random ones within ``cartpole.spread``."""
        shape = (trials.count, 4)
        if trials.purpose == "generalisation":
            chosen = np.resize(list(itertools.product(self.GRID, repeat=4)), shape) * self.RANGES
        elif fixed or trials.purpose == "endurance":
            chosen = np.resize(self.FIXED_STARTS, shape)
        else:
            spread = self.experiment.cartpole.spread
            chosen = np.random.default_rng(seed).uniform(-spread, spread, shape) * self.RANGES
        starts = np.zeros((trials.count, len(cartpole.STATE)), np.float32)
        starts[:, :4] = chosen * _TO_SI
        return starts

    def fitness(self, outcomes: Outcomes) -> Floats:
        """Apply the threshold rule of section 7.3.3.

        Training may charge for force. Without that, a search soon finds how to hold the pole up by
        rattling the cart, which leaves no force to steer with and is hard to improve on.
        """
        steps, settings = steps_balanced(outcomes), self.experiment.cartpole
        earned = (
            steps - settings.effort * (outcomes.trials.purpose == "training") * outcomes["effort"]
        )
        if settings.threshold:
            earned *= np.cumprod(steps > int(settings.threshold * outcomes.trials.steps), axis=1)
        total: Floats = earned.sum(axis=1)
        return total

    def figures(self, outcomes: Outcomes) -> dict[str, Floats]:
        """Report the share of trials that were balanced to the end."""
        return {"balanced": outcomes["running"].mean(axis=1)}

    def further_tests(self, run: RunOne) -> dict[str, float]:
        """Count how many of the 625 starts are balanced for 1000 steps."""
        return {"generalisation": int(run(GENERALISATION)["running"].sum())}

    def trajectory(self, trace: NDArray[np.float32], start: Any) -> Trajectory:
        """Give the state of the cart and its poles, and the force."""
        columns = trace.astype(np.float64).T
        names = cartpole.STATE[: 2 + 2 * self.POLES]
        return {**dict(zip(names, columns, strict=False)), "force": columns[-1]}


def steps_balanced(outcomes: Outcomes) -> Floats:
    """Return [network, trial]: the steps simulated, less the one in which a pole fell."""
    return outcomes["steps"] - (1 - outcomes["running"])

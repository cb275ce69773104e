"""A task file as a task."""

import dataclasses
import random
from collections.abc import Callable
from functools import cached_property
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from neurogen_ros.compiled.lanes import WIDTH, allocate
from neurogen_ros.errors import NeurogenError, nearest
from neurogen_ros.network.ports import MEMORY, Channel
from neurogen_ros.network.step import NetworkBlock
from neurogen_ros.network.wiring import BIAS, CLOCKS
from neurogen_ros.plants.base import Block, Floats, Plant, Starts, Wanted
from neurogen_ros.tasks.base import Task, Unit, mean_over
from neurogen_ros.tasks.episodes import Job
from neurogen_ros.tasks.files.definition import MAX_MEMORY
from neurogen_ros.tasks.files.kernel import Earnings, StepError, kernel_for
from neurogen_ros.tasks.files.stored import TaskFile
from neurogen_ros.tasks.files.table import FIRST_MEMORY, GOING, REWARD, Layout, Memory
from neurogen_ros.tasks.files.variables import robot_attributes
from neurogen_ros.tasks.trials import Outcomes, Purpose, Schedule, Trials
from neurogen_ros.user_code import explaining, is_finite

if TYPE_CHECKING:
    from neurogen_ros.tasks.files.compiling import CompiledStep

_SETUP_STREAM = 1000  # keeps setup's random numbers apart from the plant's
_IN_RESULTS = ("fitness", "reward", "seconds", "worlds", "plant", "position")


class FileTask(Task[Plant]):
    """Fitness is the sum of ``reward`` over a trial, averaged, unless the file has its own."""

    def __init__(self, plant: Plant, schedule: Schedule, name: str, file: TaskFile) -> None:
        super().__init__(plant, schedule)
        self._name, self._file = name, file
        inputs = tuple(Channel(name, MEMORY, -1, 1) for name in file.inputs)
        self.ports = dataclasses.replace(plant.ports, sensors=plant.ports.sensors + inputs)
        if file.is_loaded:
            self._refuse_taken_names()

    @cached_property
    def MEASURES(self) -> tuple[str, ...]:  # type: ignore[override]
        """The plant's, the sum of the rewards, and the memory."""
        return (*self.plant.MEASURES, "reward", *self._file.code.memory)

    @property
    def may_hang(self) -> bool:  # type: ignore[override]
        """Whether the code has a loop."""
        return self._step.has_loops

    def check(self) -> None:
        """Also compile, and see that ``setup`` repeats itself."""
        super().check()
        self._lamps()
        trials = self.trials("held_out")
        if self.starts(trials).tobytes() != self.starts(trials).tobytes():
            problem = "setup gives another memory each time; draw only from its argument random"
            raise self._file.code.fault("setup", problem)
        assert self._step

    def block(self) -> tuple[Block, Earnings]:
        """Allocate the plant, with more rows to its observation, and the table."""
        plant: Any = self.plant.block()
        return plant._replace(observation=allocate(len(self.ports.sensors))), Earnings(
            measures=allocate(len(self.MEASURES)),
            table=allocate(self._layout.rows, dtype=np.float64),
            before=allocate(self._layout.first_shown, dtype=np.float64),
            inputs=np.array([self.MEASURES.index(name) for name in self._file.inputs], np.int64),
            lamps=np.array(self._lamps(), np.int64).reshape(-1, 2),
            address=self._step.address,
            wanted=self._wanted,
        )

    def run(self, block: Block, tally: Earnings, networks: NetworkBlock, job: Job) -> None:  # type: ignore[override]
        """Run the kernel, and if the user's code fails, find out where."""
        try:
            kernel_for(type(self.plant))(block, tally, networks, job)
        except StepError:
            tally.table[: len(tally.before)] = tally.before
            raise self._failure(tally.table) from None

    def starts(self, trials: Trials) -> Starts:
        """Add a seed for ``setup`` to each, and the memory that it makes."""
        own = super().starts(trials)
        added = [("seed", "u8"), ("memory", "f8", (MAX_MEMORY,))]
        # Ours come first, or numba would take the record for the plant's own, and warn of that.
        starts = np.zeros(len(own), [*added, *own.dtype.descr])
        starts[list(own.dtype.names or ())] = own
        rng = np.random.default_rng([*self.seed(trials), _SETUP_STREAM])
        starts["seed"] = rng.integers(2**63, size=len(own))
        return self.prepared(starts)

    def is_random(self, purpose: Purpose) -> bool:
        """``setup`` may draw numbers."""
        return True

    def prepared(self, starts: Starts) -> Starts:
        """Run ``setup`` for each, in plain Python."""
        code = self._file.code
        for start in starts if "setup" in code.functions else ():
            memory = Memory(code.memory, [0.0] * MAX_MEMORY)
            where = SimpleNamespace(**self.plant.start_values(start))
            self._call("setup", where, memory, random.Random(int(start["seed"])))
            self._refuse_infinities("setup", memory)
            start["memory"][: len(code.memory)] = list(vars(memory).values())
        return starts

    def fitness(self, outcomes: Outcomes) -> Floats:
        """Return the mean reward, or what the file's ``fitness`` makes of the measures."""
        code, usual = self._file.code, outcomes["reward"].mean(axis=1)
        if "fitness" not in code.functions:
            return usual
        measures = dict(self.in_the_world(outcomes, super().starts(outcomes.trials)))
        with np.errstate(all="ignore"):
            given = np.asarray(self._call("fitness", measures))
        if given.shape != usual.shape or given.dtype.kind not in "biuf":
            problem = "fitness must return a number for each individual, as .mean(axis=1) does"
            raise code.fault("fitness", problem)
        if not np.isfinite(given).all():
            bad = given[~np.isfinite(given)][0]
            raise code.fault("fitness", f"fitness returned {bad}, not a finite number")
        return given.astype(np.float64)

    def figures(self, outcomes: Outcomes) -> dict[str, Floats]:
        """Add the mean last value of each number in the memory."""
        means = {name: outcomes[name].mean(axis=1) for name in self._file.code.memory}
        return super().figures(outcomes) | means

    def unit(self, trials: Trials) -> Unit:
        """Another text of the file may count something else."""
        return Unit(f"the units of {self._name}", mean_over(trials), self._file.digest)

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self._file.code.memory, self.plant.view)

    @cached_property
    def _wanted(self) -> Wanted:
        view = self.plant.view
        read = robot_attributes(self._file.code, set(self._layout.robot_type._fields))
        return np.repeat([own.name in read for own in view], [own.length or 1 for own in view])

    @cached_property
    def _step(self) -> "CompiledStep":
        from neurogen_ros.tasks.files.compiling import CompiledStep  # it imports numba

        return CompiledStep(self._file.code, self._layout)

    def _lamps(self) -> list[tuple[int, int]]:
        """Return the measure and the switch of each lamp that the file sets."""
        code, switches = self._file.code, self.plant.switches()
        if unknown := [name for name in code.lamps if name not in switches]:
            advice = "it needs a light sensor, and a world with lamps"
            if switches:
                advice = f"the nearest is {nearest(unknown[0], switches)}"
            raise code.fault("LAMPS", f"the robot can see no lamp {unknown[0]}; {advice}")
        return [(self.MEASURES.index(name), switches[name]) for name in code.lamps]

    def _refuse_taken_names(self) -> None:
        code, plant = self._file.code, self.plant
        figures = plant.figures(dict.fromkeys(plant.MEASURES, np.zeros((1, 1))))
        ports = (*plant.ports.inputs, *plant.ports.signed, *sum(plant.ports.paired, ()))
        taken = {
            "MEMORY": (code.memory, {*_IN_RESULTS, *plant.MEASURES, *figures}),
            "INPUTS": (code.inputs, {BIAS, *CLOCKS, *ports, *(own.name for own in plant.view)}),
        }
        for constant, (names, ours) in taken.items():
            if clashes := [name for name in names if name in ours]:
                raise code.fault(constant, f"the name {clashes[0]} is taken; choose another")

    def _call(self, name: str, *arguments: Any) -> Any:
        function: Callable[..., Any] = self._file.code.functions[name]
        with explaining(self._file.code.place(name)):
            return function(*arguments)

    def _refuse_infinities(self, function: str, memory: Memory) -> None:
        for name, value in vars(memory).items():
            if not is_finite(value):
                problem = f"{function} set memory.{name} to {value!r:.60}, not a finite number"
                raise self._file.code.fault(function, problem)

    def _failure(self, table: Floats) -> NeurogenError:
        """Make the step that failed again, in plain Python, whose errors have a line."""
        code, layout = self._file.code, self._layout
        if failure := self._step.own_failure(table.copy()):
            return failure
        for lane in range(WIDTH):
            if not table[GOING, lane]:
                continue
            robot = layout.robot_at(table, lane)
            memory = Memory(code.memory, table[FIRST_MEMORY:, lane].tolist())
            try:
                earned = self._call("reward", robot, memory)
                if not is_finite(earned):
                    raise code.fault(
                        "reward", f"reward returned {earned!r:.60}, not a finite number"
                    )
                if not is_finite(table[REWARD, lane] + earned):
                    raise code.fault("reward", "the sum of the rewards is past the limit of 3e38")
                self._refuse_infinities("reward", memory)
                if "done" in code.functions:
                    self._call("done", robot, memory)
                    self._refuse_infinities("done", memory)
            except NeurogenError as error:
                return NeurogenError(f"{error}, in step {robot.step}")
        return code.fault("reward", "a number went out of range, which it does not in plain Python")

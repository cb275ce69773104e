"""The table through which the episode loop and a user's compiled functions meet.

It is [row, lane] of float64: GOING, REWARD, the memory, the step, and then the plant's view. The
loop calls the user's code by its address. So the loop is compiled once for all task files, and an
edit costs only a short compilation.
"""

import collections
from collections.abc import Sequence
from typing import Any

from neurogen_ros.compiled.lanes import Rows
from neurogen_ros.errors import nearest
from neurogen_ros.plants.base import Shown

GOING, REWARD, FIRST_MEMORY = range(3)


class Layout:
    """The rows of one task's table.

    Attributes:
        shown: The attributes of ``robot``, whose rows begin at ``first_shown``.
        robot_type: A named tuple of them.
    """

    def __init__(self, memory: Sequence[str], view: Sequence[Shown]) -> None:
        self.memory, self.shown = tuple(memory), (Shown("step", int), *view)
        self.first_shown = FIRST_MEMORY + len(memory)
        self.rows = self.first_shown + sum(own.length or 1 for own in self.shown)
        make_type: Any = collections.namedtuple
        self.robot_type = make_type("robot", [own.name for own in self.shown])

    def robot_at(self, table: Rows, lane: int) -> Any:
        """Return a lane's ``robot``, for plain Python."""
        values = iter(table[self.first_shown :, lane].tolist())
        return self.robot_type._make(
            own.kind(next(values))
            if own.length is None
            else tuple(own.kind(next(values)) for _ in range(own.length))
            for own in self.shown
        )


class Memory:
    """An episode's ``memory``, for plain Python."""

    def __init__(self, names: Sequence[str], values: Sequence[float]) -> None:
        vars(self).update(zip(names, values, strict=False))

    def __getattr__(self, name: str) -> float:
        raise AttributeError(no_memory(name, vars(self)))

    def __setattr__(self, name: str, value: float) -> None:
        getattr(self, name)
        vars(self)[name] = value


def no_memory(name: str, known: Any) -> str:
    """Say that a name is not in MEMORY."""
    advice = f"the nearest is {nearest(name, known)}" if known else f'add MEMORY = ("{name}",)'
    return f"memory has no {name}; {advice}"

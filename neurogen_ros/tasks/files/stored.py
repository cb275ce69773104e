"""A task file as stored settings describe it."""

from typing import Self

from pydantic import Field, PrivateAttr

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import Model
from neurogen_ros.tasks.files.definition import MAX_MEMORY, TaskCode


class TaskFile(Model):
    """What stored settings keep of a task file: enough to step a champion, and no code."""

    digest: str = Field(max_length=100)
    plant: str
    inputs: tuple[str, ...] = Field((), max_length=MAX_MEMORY)
    _code: TaskCode | None = PrivateAttr(None)
    _remedy: str = PrivateAttr("FILE")

    @classmethod
    def of(cls, code: TaskCode) -> Self:
        """Describe a file that was loaded."""
        described = cls(digest=code.digest, plant=code.plant, inputs=code.inputs)
        described._code = code
        return described

    def kept_at(self, path: str) -> Self:
        """Note where a user who lacks the code can find it."""
        self._remedy = path
        return self

    @property
    def remedy(self) -> str:
        """The path to type for the code."""
        return self._remedy

    @property
    def is_loaded(self) -> bool:
        """Whether the code is at hand."""
        return self._code is not None

    @property
    def code(self) -> TaskCode:
        """The code. If it was not typed, this raises a NeurogenError that says what to type."""
        if self._code is None:
            raise NeurogenError(
                f"task: this needs a task file, and only you can choose code to run; "
                f"add task:={self._remedy}"
            )
        return self._code

"""One run of a study, carried out anywhere: no disk need be shared."""

import tempfile
from pathlib import Path
from typing import Any, NamedTuple, Self

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import Document
from neurogen_ros.formats.run_files import RUN_FILES, START_FILE
from neurogen_ros.runs.problem import Problem
from neurogen_ros.runs.run import run_experiment
from neurogen_ros.settings.layers import stored_layer, typed_layer
from neurogen_ros.settings.resolving import resolve
from neurogen_ros.settings.schema import Settings
from neurogen_ros.settings.start_from import start_text, with_ancestry
from neurogen_ros.tasks.files.definition import TaskCode
from neurogen_ros.tasks.files.importing import Source
from neurogen_ros.tasks.files.stored import TaskFile
from neurogen_ros.version import VERSION


class Parcel(NamedTuple):
    """All that a worker needs of an experiment, as plain data."""

    version: str
    experiment: dict[str, Any]
    start: str | None  # the text of start.json
    sources: dict[str, tuple[str, ...]]  # of the task file that the user typed

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """Pack some settings."""
        sources = settings.task_file.code.sources if settings.task_file else {}
        start = start_text(settings.ancestry) if settings.ancestry else None
        plain = {name: tuple(source) for name, source in sources.items()}
        return cls(VERSION, settings.stored(), start, plain)


def run_parcel(fields: dict[str, Any], seed: int) -> dict[str, str]:
    """Carry out the run of a parcel's fields with one seed, and return the text of its files."""
    if fields["version"] != VERSION:
        raise NeurogenError(f"a worker has neurogen_ros {VERSION}, but this is {fields['version']}")
    parcel = Parcel(**fields)
    with tempfile.TemporaryDirectory(prefix="neurogen_ros-") as scratch:
        keys = parcel.experiment | {"seed": seed}
        if parcel.start:
            Path(scratch, START_FILE).write_text(parcel.start, "utf-8")
            keys["start_from"] = START_FILE
        stored = with_ancestry(stored_layer(Document(keys), Path(scratch)))
        if parcel.sources:
            code = TaskCode({name: Source(*source) for name, source in parcel.sources.items()})
            if code.digest != parcel.experiment["task_file"]["digest"]:
                raise NeurogenError(f"{code.path}: on a worker it uses other values than here")
            stored.data["task_file"] = TaskFile.of(code)
        out = Path(scratch, "run")
        settings = resolve([stored, typed_layer({"workers": 1, "out": out})], "evolve")
        run_experiment(Problem.of(settings))
        return {
            name: (out / name).read_text("utf-8") for name in RUN_FILES if (out / name).exists()
        }

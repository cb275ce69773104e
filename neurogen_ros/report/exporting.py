"""Save the replay of a champion or a bag as a GIF, or its trajectories as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from neurogen_ros.drawing.episode import Series
from neurogen_ros.drawing.film import Film
from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.run_files import CHAMPION_FILE, STUDY_FILE
from neurogen_ros.formats.shipped import shipped, user_path
from neurogen_ros.network.batch import Batch
from neurogen_ros.plants.base import LAMP
from neurogen_ros.report.bag_page import bag_film
from neurogen_ros.report.gif import write_gif
from neurogen_ros.report.recordings import bag_in, read_recordings
from neurogen_ros.runs.champion import Champion, load_champion
from neurogen_ros.runs.evaluator import Evaluator
from neurogen_ros.runs.files import replacing, spreadsheet_cell
from neurogen_ros.runs.replays import Replayer
from neurogen_ros.settings.loading import in_this_process
from neurogen_ros.tasks import simulator

GIF_FRAMES = 250

type _Rows = tuple[Sequence[Any], Series]  # cells that all of some rows begin with, and the rest


def export(source: str, typed: Mapping[str, str]) -> Path:
    """Write the file that ``out`` names, and return its path. Other keys are those of ``score``."""
    keys = dict(typed)
    out = user_path(keys.pop("out", ""))
    if out.suffix.lower() not in (".gif", ".csv"):
        raise NeurogenError("out: name the file to write, such as out:=lap.gif or out:=laps.csv")
    if out.exists():
        raise NeurogenError(f"out: {out} exists; choose another name")
    path, is_gif = user_path(source), out.suffix.lower() == ".gif"
    if (path / STUDY_FILE).exists():
        raise NeurogenError(f"{path} is a study; name one of its runs, such as variant1/seed1")
    is_champion = path.suffix == ".json" or (path / CHAMPION_FILE).exists() or not path.exists()
    if is_champion or source in shipped("champion"):
        champion = load_champion(source, keys)
        settings = in_this_process(champion.settings).for_held_out_trials()
        if is_gif:
            write_gif(Replayer(settings).film(champion.network, GIF_FRAMES), out)
        else:
            _champion_csv(champion, out)
    elif keys:
        raise NeurogenError(f"{min(keys)}: has no effect: a bag is exported as it was recorded")
    else:
        _export_bag(bag_in(path), out, is_gif=is_gif)
    return out


def _champion_csv(champion: Champion, path: Path) -> None:
    local = Evaluator(champion.settings.for_held_out_trials()).simulator
    plant, network = local.task.plant, Batch.of(champion.network).pruned()
    trajectories = simulator.LazyTrajectories(local, network, local.task.trials("held_out"))

    def rows() -> Iterator[_Rows]:
        for trial, trajectory in enumerate(trajectories, 1):
            steps = np.arange(len(next(iter(trajectory.values()))), dtype=float)
            labels = [trial, trajectory.world] if plant.robot else [trial]
            yield labels, {"step": steps, "seconds": steps * plant.period, **trajectory}

    columns = ["step", "seconds", *trajectories[0], *(LAMP + name for name in plant.switches())]
    _write_csv(path, ["trial", "world"] if plant.robot else ["trial"], columns, rows())


def _export_bag(bag: Path, path: Path, *, is_gif: bool) -> None:
    recordings, _ = read_recordings(bag)
    if is_gif:
        films = [bag_film(own, GIF_FRAMES / len(recordings)) for own in recordings]
        write_gif(Film([scene for film in films for scene in film.scenes]), path)
        return
    rows: list[_Rows] = []
    for recording in recordings:
        for span in recording.spans:
            episode = recording.episode(span, detailed=True)
            source = recording.title.removeprefix("Namespace ")
            rows.append(([source, span.title], {"seconds": episode.seconds, **episode.series}))
    _write_csv(path, ["source", "episode"], [name for _, series in rows for name in series], rows)


def _write_csv(path: Path, labels: list[str], names: list[str], parts: Iterable[_Rows]) -> None:
    columns = list(dict.fromkeys(names))
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(map(spreadsheet_cell, labels + columns))
        for cells, series in parts:
            first = list(map(spreadsheet_cell, cells))
            missing = np.full(len(series["seconds"]), np.nan)
            numbers = np.column_stack([series.get(name, missing) for name in columns])
            for row in numbers.tolist():
                writer.writerow(first + [f"{n:.11g}" if n == n else "" for n in row])
        text.detach()

"""The figures that several pages share: a run's history, and what happened in some episodes."""

import base64
import html
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.drawing import svg
from neurogen_ros.drawing.charts import Curve, line_chart
from neurogen_ros.drawing.episode import Episode
from neurogen_ros.drawing.svg import BLUE, GREY, Picture
from neurogen_ros.drawing.world import path_picture
from neurogen_ros.network.ports import ANGLE, Channel

type History = NDArray[Any]  # with the columns of history.csv


def fitness_chart(history: History) -> Picture:
    """Draw the fitness by generation (Michel's figure 7)."""
    curves = _best_and_mean(history, "best", "mean")
    return line_chart("fitness", "Fitness in training", "generation", curves)


def length_chart(history: History, unit: str) -> Picture:
    """Draw the genomes' length by generation (his figure 8)."""
    curves = _best_and_mean(history, "best_length", "mean_length")
    return line_chart("length", f"Genome length, in {unit}", "generation", curves, from_zero=True)


def episode_pictures(name: str, episodes: Sequence[Episode]) -> list[Picture]:
    """Draw the path of each of a robot's episodes, or else each channel through time."""
    if episodes[0].stage.plan:
        return [path_picture(f"{name}_{n}", own) for n, own in enumerate(episodes, 1)]
    return [_traces(name, channel, episodes) for channel in episodes[0].stage.channels]


def notebook_card(title: str, lines: Sequence[str], pictures: Sequence[Picture]) -> str:
    """Return HTML with no script or style sheet, which a notebook would drop."""
    images = (svg.sheet(own.name, [own], 1).svg().encode() for own in pictures)
    addresses = (f"data:image/svg+xml;base64,{base64.b64encode(own).decode()}" for own in images)
    words = "<br>".join([f"<b>{html.escape(title)}</b>", *map(html.escape, lines)])
    shown = "".join(
        f'<img src="{address}" alt="{html.escape(own.title)}" width="330">'
        for address, own in zip(addresses, pictures, strict=True)
    )
    row = "display: flex; flex-wrap: wrap; align-items: start"
    return f'<p>{words}</p><div style="{row}">{shown}</div>'


def _best_and_mean(history: History, best: str, mean: str) -> list[Curve]:
    return [
        Curve(history["generation"], history[mean], "the population's mean", GREY),
        Curve(history["generation"], history[best], "its best", BLUE),
    ]


def _traces(name: str, channel: Channel, episodes: Sequence[Episode]) -> Picture:
    curves = []
    for number, episode in enumerate(episodes):
        values = episode.series[channel.name]
        shown = np.degrees(values) if channel.kind == ANGLE else values
        curves.append(Curve(episode.seconds, shown, episode.stage.title, svg.colour_of(number)))
    return line_chart(f"{name}_{channel.name}", channel.title or channel.name, "seconds", curves)

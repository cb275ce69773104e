"""The page of a bag: a replay, and the trajectory of each episode."""

import math
from pathlib import Path

import numpy as np

from neurogen_ros.drawing.figures import episode_pictures
from neurogen_ros.drawing.film import MOST_FRAMES, Film, replay, steps_a_frame
from neurogen_ros.report.page import Page, Section, table
from neurogen_ros.report.recordings import Recording, Span, bag_in, read_recordings

_MOST_EPISODES = 12  # of each recording
_MOST_POINTS = 48_000  # on a page
_MOST_FRAMES = 2 * MOST_FRAMES


def bag_page(source: Path) -> Page:
    """Show each recording."""
    source = bag_in(source)
    recordings, damage = read_recordings(source)
    sections = [_section(own, 1 / len(recordings)) for own in recordings]
    if damage:
        sections.insert(0, Section("The bag is not whole", damage))
    return Page(f"Bag: {Path(*source.resolve().parts[-2:])}", sections)


def bag_film(recording: Recording, frames: float) -> Film:
    """Return a replay of the episodes that a page shows, as fast as it must be to fit."""
    spans = _shown(recording)
    samples, seconds = sum(len(own.samples) for own in spans), sum(own.seconds for own in spans)
    stride = max(math.ceil(samples / frames), steps_a_frame(seconds / samples or 1))
    return replay([recording.episode(span, stride, detailed=True) for span in spans], 1)


def _shown(recording: Recording) -> list[Span]:
    chosen = np.linspace(0, len(recording.spans) - 1, _MOST_EPISODES).round().astype(int)
    return [recording.spans[index] for index in np.unique(chosen)]


def _section(recording: Recording, share: float) -> Section:
    spans = _shown(recording)
    stride = math.ceil(sum(len(span.samples) for span in spans) / (share * _MOST_POINTS))
    episodes = [recording.episode(span, stride) for span in spans]
    rows = [(span.title, len(span.samples), span.seconds) for span in spans]
    text = f"{len(spans)} of {len(recording.spans)} episodes, from {recording.source}."
    if stride > 1:
        text += f" The still pictures show one sample in {stride}."
    return Section(
        recording.title,
        text,
        [table(("episode", "samples", "seconds"), rows)],
        episode_pictures("episode", episodes),
        bag_film(recording, share * _MOST_FRAMES),
    )

"""What each of our services takes. Every request is harmless to repeat."""

import array
import dataclasses
import functools
import hashlib
import json
from typing import Self

import numpy as np
from pydantic import ConfigDict, Field

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import Document, Model, parse_json
from neurogen_ros.network.batch import LINK, RULES, Batch, Frame, Links
from neurogen_ros.network.network import (
    MAX_LINKS,
    MAX_MERGED_WEIGHT,
    MAX_NEURONS,
    MAX_SWEEPS,
    Activation,
    Learning,
    Network,
)
from neurogen_ros.settings import schema
from neurogen_ros.tasks.trials import MAX_EPISODES, MAX_TRIALS, Purpose, Trials

MAX_BATCH_STEPS = 10**10


def fingerprint(experiment: schema.Experiment) -> str:
    """Return a digest of what two nodes must agree on. A resumed run's budget may differ."""
    stored = experiment.stored() | {"generations": None}
    return hashlib.sha256(json.dumps(stored).encode()).hexdigest()[:16]


class Empty(Model):
    """A request that needs no values."""


class Named(Model):
    """A request about one episode; about the current one, if it names none."""

    episode: str = Field("", max_length=100)


class OnTrials(Model):
    """A request about a set of trials. A plant refuses an ``experiment`` that is not its own."""

    experiment: str = ""
    purpose: Purpose = "held_out"
    number: int = Field(0, ge=0, lt=2**63)
    trials: schema.TrialCount | None = None


class Reset(OnTrials, Named):
    """Put the plant at the start of a trial."""

    trial: int = Field(0, ge=0, lt=MAX_TRIALS)
    steps: int | None = Field(None, ge=1)  # None: with no end
    lockstep: bool = False
    scored: bool = False  # the robot backs clear first, and a gap in the episode fails it
    speed: float = Field(1.0, ge=0)
    label: str = Field("", max_length=200)


class Load(Named):
    """Give the controller a network, which answers observations stamped ``since`` or later."""

    network: str
    since: int = 0
    robot: int = Field(0, ge=0, lt=schema.MAX_ROBOTS)  # its place in the experiment's list

    def parsed(self) -> Network:
        """Return the network, which travels as the JSON of a champion file."""
        return Document(parse_json(self.network, "network"), "network").validate(Network)


class _FrameText(Model):
    inputs: tuple[str, ...] = Field(max_length=MAX_NEURONS // 2)
    outputs: tuple[str, ...] = Field(max_length=MAX_NEURONS // 2)
    activation: Activation
    sweeps: int = Field(ge=1, le=MAX_SWEEPS)
    learning: Learning = Field(default_factory=Learning)


class Evaluate(OnTrials):
    """Run a batch of networks. Each link is its eight bytes, read as one integer."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    steps: schema.Steps | None = None
    frame: str
    links: array.array  # type: ignore[type-arg]
    bounds: array.array  # type: ignore[type-arg]

    @classmethod
    def of(cls, batch: Batch, trials: Trials, experiment: str) -> Self:
        """Describe a batch."""
        return cls(
            experiment=experiment,
            purpose=trials.purpose,
            number=trials.number,
            trials=trials.count,
            steps=trials.steps,
            frame=_frame_text(batch.frame),
            links=array.array("q", batch.links.tobytes()),
            bounds=array.array("q", batch.bounds.tobytes()),
        )

    def unpack(self, usual: Trials) -> tuple[Batch, Trials]:
        """Return the pruned batch and its trials, once a kernel can safely be given them."""
        links: Links = np.frombuffer(self.links, LINK)
        bounds = np.frombuffer(self.bounds, np.int64)
        sizes = np.diff(bounds)
        if not len(sizes) or bounds[0] or bounds[-1] != len(links) or (bounds < 0).any():
            raise NeurogenError("bounds: must run from 0 to the number of links")
        if sizes.min() < 0 or sizes.max() > MAX_LINKS:
            raise NeurogenError(f"bounds: each network has 0 to {MAX_LINKS} links")
        if not (
            (links["rule"] < len(RULES)) & (np.abs(links["weight"]) <= MAX_MERGED_WEIGHT)
        ).all():
            raise NeurogenError("links: a rule is unknown, or a weight is out of range")
        trials = dataclasses.replace(
            usual, count=self.trials or usual.count, steps=self.steps or usual.steps
        )
        episodes = len(sizes) * trials.count
        if episodes > MAX_EPISODES or episodes * trials.steps > MAX_BATCH_STEPS:
            raise NeurogenError(f"past the limit of {MAX_EPISODES:,} episodes or 10^10 steps")
        return Batch(_frame_of(self.frame), links, bounds).pruned(), trials


@functools.lru_cache(maxsize=4)
def _frame_text(frame: Frame) -> str:
    return _FrameText(**vars(frame)).model_dump_json()


@functools.lru_cache(maxsize=4)
def _frame_of(text: str) -> Frame:
    return Frame(**dict(Document(parse_json(text, "frame"), "frame").validate(_FrameText)))

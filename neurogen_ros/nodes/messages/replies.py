"""What our services return, beside the status of an episode."""

import base64
from typing import Self

import numpy as np
from pydantic import BaseModel

from neurogen_ros.tasks.trials import Outcomes, Trials


class Done(BaseModel):
    """A reply that has no values."""


class Answered(BaseModel):
    """How many observations of an episode the controller has answered."""

    episode: str
    steps: int


class Viewing(BaseModel):
    """Where the live page is, whether a tab has come, and whether one has yet to see the end."""

    address: str
    opened: bool
    showing: bool


class Evaluated(BaseModel):
    """The measures of a batch. ``values`` is base64 of float32 [network, trial, measure]."""

    names: tuple[str, ...]
    values: str

    @classmethod
    def of(cls, outcomes: Outcomes) -> Self:
        """Describe some outcomes, exactly."""
        values = base64.b64encode(outcomes.array.astype("<f4", copy=False).tobytes()).decode()
        return cls(names=outcomes.names, values=values)

    def outcomes(self, trials: Trials) -> Outcomes:
        """Return what ``of`` was given."""
        values = np.frombuffer(base64.b64decode(self.values), "<f4")
        return Outcomes(trials, self.names, values.reshape(-1, trials.count, len(self.names)))

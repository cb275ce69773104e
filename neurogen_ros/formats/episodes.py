"""The status of an episode, as a plant's services return it and its marks put it in a bag."""

from typing import Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

LARGEST_MEASURE = float(np.finfo(np.float32).max)  # they have 32 bits

Phase = Literal["ready", "running", "ended", "failed"]
Position = Literal["true", "odometry", "commands"]  # where the pose comes from


class Status(BaseModel):
    """How far an episode has come. One that failed has no measures."""

    episode: str
    label: str
    phase: Phase
    failure: str
    since: int = Field(ge=0, lt=2**63)  # ns; no observation of it is stamped earlier
    stamp: int  # ns
    steps: int
    observations: int
    measures: dict[str, float] | None
    position: Position
    robot: int = 0  # its place in the experiment's list
    purpose: str = "held_out"  # with the next two, which trial it is
    number: int = 0
    trial: int = 0


class Mark(Status):
    """A message on the topic ``episode``, as JSON."""

    event: Literal["start", "end"]


def read_mark(text: str) -> Mark | None:
    """Return a mark, or None for someone else's text on a topic of that name."""
    try:
        return Mark.model_validate_json(text)
    except ValidationError:
        return None

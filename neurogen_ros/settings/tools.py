"""The settings of ``neurogen emulate``, ``calibrate`` and ``report``."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from neurogen_ros.formats.documents import Document
from neurogen_ros.formats.profile import Profile
from neurogen_ros.formats.world import Placing, World
from neurogen_ros.options import Need, Options, Share, option
from neurogen_ros.settings.layers import dotted_layer
from neurogen_ros.settings.schema import nested
from neurogen_ros.settings.world_lists import read_worlds

_LATE = Need("faults.late is 0")
_UNPLUGGED = Need("faults.unplug_at is not set")
_CONNECTED = Need("there is no port")


class Faults(Options):
    """What goes wrong on the emulated link."""

    SECTION = "faults"

    drop: Share = option(0.0, "Share of replies that are lost.")
    garble: Share = option(0.0, "Share of replies that are cut short or corrupted.")
    late: Share = option(0.0, "Share of replies that are delayed.")
    late_by: float = option(0.2, "Seconds of that delay.", _LATE, ge=0, le=60)
    banner_at: float | None = option(None, "Reboot after this many seconds.", ge=0)
    mute_at: float | None = option(None, "Stop replying after this many seconds.", ge=0)
    unplug_at: float | None = option(None, "Unplug after this many seconds.", ge=0)
    unplug_for: float = option(1.0, "Seconds until it is plugged in again.", _UNPLUGGED, ge=0)


class Emulation(Options, Placing):
    """A Khepera on a pseudo-terminal."""

    world: list[World] = option(..., "Its world (default: maze).", min_length=1, max_length=1)
    robot: Profile = option(..., "Its profile (default: khepera1).")
    baud: int = option(9600, "The pace of the link.", ge=1200, le=1_000_000)
    seed: int = option(1, "Fixes the noise and the faults.", ge=0, lt=2**63)
    duration: float | None = option(None, "Seconds (default: until Ctrl-C).", gt=0)
    pose_as: Literal["khepera3", "khepera4"] | None = option(
        None, "Answer `B` and `N` as a later model does."
    )
    log: str | None = option(None, "A new file for every request and reply, with times.")
    faults: Faults = Field(default_factory=Faults)

    def provides(self) -> dict[Need, Any]:
        """Return whether each of its needs holds."""
        return {_LATE: self.faults.late, _UNPLUGGED: self.faults.unplug_at is not None}


class Calibration(Options):
    """Where a profile's samples come from, and where it goes."""

    robot: Profile = option(..., "The profile that gives model and size (default: khepera1).")
    plant: Literal["hardware"] = option("hardware", "Implied by `port`.", _CONNECTED)
    port: str | None = option(None, "The robot's serial device, if there is no table.")
    baud: int = option(9600, "The robot's baud rate.", _CONNECTED, ge=1200, le=1_000_000)
    out: str = option("profile.yaml", "The profile to write.", min_length=1)

    def provides(self) -> dict[Need, Any]:
        """Return whether each of its needs holds."""
        return {_CONNECTED: self.port}


class Reporting(Options):
    """What a report needs, and what it writes."""

    task: str | None = option(None, "The task file that the run was made with, if it had one.")
    pdf: bool = option(False, "Save each figure as a PDF too.")

    def provides(self) -> dict[Need, Any]:
        """It has no needs."""
        return {}


def load_tool[ToolT: (Emulation, Calibration, Reporting)](
    model: type[ToolT], typed: Mapping[str, Any]
) -> ToolT:
    """Validate a tool's keys, over the default robot and world."""
    defaults = {"robot": "khepera1", "world": "maze"}
    given = {key: name for key, name in defaults.items() if key in model.model_fields} | {**typed}
    layer = dotted_layer(Document({k: v for k, v in given.items() if v != "null"}), Path())
    tool = Document(nested(layer.data | read_worlds(layer, layer))).validate(model)
    keys = model.declared() | Faults.declared()
    for name in layer.data.keys() & keys.keys():
        for need in keys[name].needs:
            if not tool.provides()[need]:
                raise layer.fault(name, f"has no effect: {need.reason}")
    return tool

"""The settings of ``neurogen emulate`` and ``neurogen calibrate``."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from neurogen_ros.formats.documents import Model, ModelT
from neurogen_ros.formats.profile import Profile
from neurogen_ros.formats.world import Placing, World
from neurogen_ros.settings.loading import typed_layer, validated
from neurogen_ros.settings.sections import Share


class Faults(Model):
    """What goes wrong on the emulated link."""

    drop: Share = Field(0.0, description="Share of replies that are lost.")
    garble: Share = Field(0.0, description="Share of replies that are cut short or corrupted.")
    late: Share = Field(0.0, description="Share of replies that are delayed.")
    late_by: float = Field(0.2, ge=0, le=60, description="Seconds of that delay.")
    banner_at: float | None = Field(None, ge=0, description="Reboot after this many seconds.")
    mute_at: float | None = Field(None, ge=0, description="Stop replying after this many seconds.")
    unplug_at: float | None = Field(None, ge=0, description="Unplug after this many seconds.")
    unplug_for: float = Field(1.0, ge=0, description="Seconds until it is plugged in again.")


class Emulation(Placing):
    """A Khepera on a pseudo-terminal."""

    world: list[World] = Field(min_length=1, max_length=1, description="Its world (default: maze).")
    robot: Profile = Field(description="Its profile (default: khepera1).")
    baud: int = Field(9600, ge=1200, le=1_000_000, description="The pace of the link.")
    seed: int = Field(1, ge=0, lt=2**63, description="Fixes the noise and the faults.")
    duration: float | None = Field(None, gt=0, description="Seconds (default: until Ctrl-C).")
    pose_as: Literal["khepera3", "khepera4"] | None = Field(
        None, description="Answer `B` and `N` as a later model does."
    )
    log: str | None = Field(None, description="A new file for every request and reply, with times.")
    faults: Faults = Field(default_factory=Faults)


class Calibration(Model):
    """Where a profile's samples come from, and where it goes."""

    robot: Profile = Field(description="The profile that gives model and size (default: khepera1).")
    plant: Literal["hardware"] = Field("hardware", description="Implied by `port`.")
    port: str | None = Field(None, description="The robot's serial device, if there is no table.")
    baud: int = Field(9600, ge=1200, le=1_000_000, description="The robot's baud rate.")
    out: str = Field("profile.yaml", min_length=1, description="The profile to write.")


def load_tool(model: type[ModelT], typed: Mapping[str, Any]) -> ModelT:
    """Validate a tool's keys, over the default robot and world."""
    defaults = {"robot": "khepera1", "world": "maze"}
    keys = {key: name for key, name in defaults.items() if key in model.model_fields}
    layer = typed_layer({**keys, **typed})
    return validated(layer, layer, model, ["faults"])

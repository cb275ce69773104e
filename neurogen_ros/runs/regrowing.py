"""Grow a champion's chromosome on another body, with no more evolution."""

from typing import Any

from neurogen_ros.encodings.neurogenesis.options import GrowthOptions
from neurogen_ros.errors import NeurogenError
from neurogen_ros.network.network import MAX_LINKS, MAX_NEURONS, Network
from neurogen_ros.settings.parts import encoding_of, make_task
from neurogen_ros.settings.schema import Settings


def regrow(
    evolved: Settings, genome: list[Any] | None, settings: Settings
) -> tuple[Settings, list[Any], Network]:
    """Return the settings, the chromosome and the network, on the robot of ``settings``.

    Raises:
        NeurogenError: if there is no sound chromosome.
    """
    if genome is None:
        raise NeurogenError("regrow: it has a network, but no chromosome")
    before, after = (len(make_task(own).ports.sensors) for own in (evolved, settings))
    settings = _with_room(settings, after / before)
    source, encoding = encoding_of(evolved), encoding_of(settings)
    try:
        [genes] = encoding.adopt([source.parse(genome)], source)
    except (TypeError, ValueError) as error:
        raise NeurogenError(f"regrow: {error!s:.200}") from None
    return settings, genes.tolist(), encoding.decode([genes]).network(0)


def _with_room(settings: Settings, factor: float) -> Settings:
    """Lay the sensors' cells at the robot's own bearings, and give a larger body larger caps."""
    [growth] = (own for own in settings.options if isinstance(own, GrowthOptions))
    factor = max(factor, 1)
    changes = {
        "bearings": None,
        "max_cells": min(round(growth.max_cells * factor), MAX_NEURONS),
        "max_axons": min(round(growth.max_axons * factor), MAX_LINKS),
    }
    options = [own.model_copy(update=changes) if own is growth else own for own in settings.options]
    return settings.model_copy(update={"options": tuple(options)})

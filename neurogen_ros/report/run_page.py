"""The page of one run."""

from pathlib import Path

from neurogen_ros.encodings import make_encoding
from neurogen_ros.encodings.neurogenesis.grown import Grown
from neurogen_ros.errors import NeurogenError
from neurogen_ros.network.network import Network
from neurogen_ros.report.charts import history_chart
from neurogen_ros.report.graphs import MOST_LABELS, genomic_picture, network_picture
from neurogen_ros.report.growth_film import growth_frames
from neurogen_ros.report.page import Page, Section, picture, table
from neurogen_ros.report.trajectories import champion_picture
from neurogen_ros.runs.champion import Champion, load_champion
from neurogen_ros.runs.folder import HISTORY_FILE, SUMMARY_FILE, read_history
from neurogen_ros.settings.documents import read_json
from neurogen_ros.settings.loading import flatten
from neurogen_ros.tasks import make_task

_MOST_ROWS = 2000  # of the history
_MOST_LINKS = 1000  # in the table


def run_page(folder: Path) -> Page:
    """Describe a run that is finished, or one that has come as far as a champion."""
    champion = load_champion(folder, {})
    settings = champion.settings
    sections = [_result(folder)]
    if (folder / HISTORY_FILE).exists():
        unit = "genes" if settings.encoding == "grown" else "weights"
        chart = history_chart(read_history(folder, _MOST_ROWS), unit)
        sections.append(Section("Evolution", pictures=[picture(chart)]))
    sections += [
        behaviour_section(champion),
        network_section(champion.network),
        *growth_sections(champion),
    ]
    title = f"{folder.resolve().name}: {settings.task}, seed {settings.seed}"
    return Page(title, sections)


def behaviour_section(champion: Champion, title: str = "The champion at work") -> Section:
    """Show some training and held-out trials, simulated afresh."""
    settings = champion.settings
    if not settings.on_khepera:
        drawing = champion_picture(champion, [("held_out", 6)])
        return Section(
            title, "Simulated, from the first held-out starts.", pictures=[picture(drawing)]
        )
    training = min(2, len(settings.world))
    held_out = 4 if len(settings.held_out.world) > 3 else 3 - training
    text = "Simulated. A dot marks the start and a cross each contact."
    if settings.task == "exploration":
        text += " Green cells were covered, and pink ones missed."
    drawing = champion_picture(champion, [("training", training), ("held_out", held_out)])
    return Section(title, text, pictures=[picture(drawing)])


def growth_sections(champion: Champion) -> list[Section]:
    """Show how a grown champion came from its chromosome."""
    task = make_task(champion.settings)
    encoding = make_encoding(champion.settings, task.inputs, task.ports)
    if champion.genome is None or not isinstance(encoding, Grown):
        return []
    try:
        genes = encoding.parse(champion.genome)
    except (ValueError, TypeError) as error:
        raise NeurogenError(f"the champion's genome: {error}") from None
    names = encoding.frame.inputs + encoding.frame.outputs
    types = encoding.plan.first_cells["type"].tolist()
    cell_names = {
        kind: "ir" if name.startswith("ir") else name
        for kind, name in zip(types, names, strict=True)
    }
    return [
        Section(
            "Growth",
            "Each secreted protein has a colour. Inputs are green, outputs purple and other cells "
            "grey. An axon follows one protein's gradient, and connects if it ends on a cell.",
            frames=[(picture(image), caption) for image, caption in growth_frames(encoding, genes)],
        ),
        Section(
            "The genomic network",
            f"Each of the {len(genes)} genes leads from the protein that switches it on to the one "
            "that it names: blue to activate or attract, orange to repress or repel. The first "
            "cells make the green proteins.",
            pictures=[picture(genomic_picture(genes, cell_names))],
        ),
    ]


def _result(folder: Path) -> Section:
    if not (folder / SUMMARY_FILE).exists():
        return Section("Result", "The run has not finished. This is its champion so far.")
    summary = dict(flatten(read_json(folder / SUMMARY_FILE).data))
    groups = [
        {k: v for k, v in summary.items() if "." not in k},
        {k.removeprefix("held_out."): v for k, v in summary.items() if k.startswith("held_out.")},
    ]
    tables = [table([key.replace("_", " ") for key in group], [group.values()]) for group in groups]
    text = "The search, with its fitness in validation; then the held-out trials."
    return Section("Result", text, tables)


def network_section(network: Network, title: str = "The network") -> Section:
    """Show a network with its weights: on the arrows if they are few, or else in a table."""
    names = [neuron.name for neuron in network.neurons]
    rows = [(names[k.source], names[k.target], k.weight, k.rule) for k in network.links]
    text = (
        f"{len(names)} neurons and {len(rows)} links, with the {network.activation} function. "
        "Blue links excite and orange ones inhibit; dashed ones learn."
    )
    tables = (
        [table(("from", "to", "weight", "rule"), rows)]
        if MOST_LABELS < len(rows) <= _MOST_LINKS
        else []
    )
    return Section(title, text, tables, [picture(network_picture(network))])

"""The page of one run."""

from pathlib import Path

from neurogen_ros.encodings import make_encoding
from neurogen_ros.encodings.neurogenesis.grown import Grown
from neurogen_ros.errors import NeurogenError
from neurogen_ros.network.batch import working_part
from neurogen_ros.network.network import Network
from neurogen_ros.report.charts import history_chart
from neurogen_ros.report.graphs import MOST_LABELS, genomic_picture, network_picture
from neurogen_ros.report.growth_film import growth_frames
from neurogen_ros.report.page import Page, Section, picture, table
from neurogen_ros.report.trajectories import champion_picture
from neurogen_ros.runs.champion import Champion, load_champion
from neurogen_ros.runs.folder import HISTORY_FILE, read_history, read_summary
from neurogen_ros.settings.loading import flatten, had_own_fitness
from neurogen_ros.settings.schema import Experiment
from neurogen_ros.settings.units import fitness_unit
from neurogen_ros.tasks import make_task

_MOST_ROWS = 2000  # of the history
_MOST_LINKS = 1000  # in the table


def run_page(folder: Path) -> Page:
    """Describe a run that is finished, or one that has come as far as a champion."""
    champion = load_champion(folder, {})
    settings = champion.settings
    own_fitness = had_own_fitness(folder)
    sections = [_result(folder, settings, own_fitness=own_fitness)]
    if (folder / HISTORY_FILE).exists():
        length_unit = "genes" if settings.encoding == "grown" else "weights"
        chart = history_chart(read_history(folder, _MOST_ROWS), length_unit)
        text = _training_words(settings, own_fitness=own_fitness)
        sections.append(Section("Evolution", text, pictures=[picture(chart)]))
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


def _training_words(experiment: Experiment, *, own_fitness: bool) -> str:
    """Say what a curve of fitness shows, and why it need not end at the champion's fitness."""
    unit = "that of the user's function" if own_fitness else f"in {fitness_unit(experiment)}"
    maze, poles = experiment.task == "maze", experiment.task == "balancing"
    costs = {
        "links": experiment.link_cost,
        "close calls": maze and experiment.khepera.margin and experiment.maze.contact_cost,
        "force": poles and experiment.cartpole.effort,
    }
    counted = " and ".join(name for name, cost in costs.items() if cost)
    also = f" Training alone also counts {counted}." if counted and not own_fitness else ""
    return (
        f"Fitness in training is {unit}.{also} The result is from other trials, so it can differ."
    )


def _result(folder: Path, experiment: Experiment, *, own_fitness: bool) -> Section:
    stored = read_summary(folder)
    if stored is None:
        return Section("Result", "The run has not finished. This is its champion so far.")
    summary = dict(flatten(stored))
    groups = [
        {k: v for k, v in summary.items() if "." not in k},
        {k.removeprefix("held_out."): v for k, v in summary.items() if k.startswith("held_out.")},
    ]
    tables = [table([key.replace("_", " ") for key in group], [group.values()]) for group in groups]
    validation, held_out = (
        "" if own_fitness else f" ({fitness_unit(experiment, plan)})"
        for plan in (experiment.validation, experiment.held_out)
    )
    text = f"The search, with its fitness in validation{validation}; "
    text += f"then the held-out trials{held_out}."
    return Section("Result", text, tables)


def network_section(whole: Network, title: str = "The network") -> Section:
    """Show the part of a network that is run, with its weights on the arrows or in a table."""
    network = working_part(whole)
    names = [neuron.name for neuron in network.neurons]
    rows = [(names[k.source], names[k.target], k.weight, k.rule) for k in network.links]
    text = f"{_size(network)}, with the {network.activation} function. "
    if _size(whole) != _size(network):
        text += (
            f"The champion's file has {_size(whole)}: here parallel links are merged, and what "
            "cannot reach an output is left out. "
        )
    text += "Blue links excite and orange ones inhibit; dashed ones learn."
    tables = (
        [table(("from", "to", "weight", "rule"), rows)]
        if MOST_LABELS < len(rows) <= _MOST_LINKS
        else []
    )
    return Section(title, text, tables, [picture(network_picture(network))])


def _size(network: Network) -> str:
    return f"{len(network.links)} links and {len(network.names('hidden'))} hidden neurons"

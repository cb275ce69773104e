"""The page of one run."""

import dataclasses
from pathlib import Path

from neurogen_ros.drawing.figures import episode_pictures, fitness_chart, length_chart
from neurogen_ros.drawing.graphs import MOST_ARROWS, NetworkPanel, genomic_picture
from neurogen_ros.drawing.growth import growth_film
from neurogen_ros.encodings.neurogenesis.grown import Grown
from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.run_files import HISTORY_FILE
from neurogen_ros.network.batch import working_part
from neurogen_ros.network.network import Network
from neurogen_ros.network.paths import working_size
from neurogen_ros.report.bodies import regrown_bodies
from neurogen_ros.report.page import Page, Section, facts, table
from neurogen_ros.runs.champion import Champion, load_champion
from neurogen_ros.runs.folder import read_history, read_summary
from neurogen_ros.runs.replays import LONGEST, Replayer, simulated
from neurogen_ros.settings.parts import encoding_of, fitness_unit, make_task
from neurogen_ros.settings.schema import Experiment, flatten
from neurogen_ros.tasks.base import Unit
from neurogen_ros.tasks.files.stored import TaskFile
from neurogen_ros.tasks.trials import Purpose

_MOST_ROWS = 2000  # of the history
_MOST_LINKS = 1000  # in the table


def run_page(folder: Path, task_file: TaskFile | None) -> Page:
    """Describe a run that is finished, or one that has come as far as a champion."""
    champion = champion_with_code(folder, task_file)
    settings = champion.settings
    sections = [_result(folder, settings), replay_section(champion)]
    if (folder / HISTORY_FILE).exists() and len(history := read_history(folder, _MOST_ROWS)):
        text = _training_words(settings)
        if history["attempt"][-1]:
            text += " The curves fall wherever the search began afresh."
        charts = [fitness_chart(history), length_chart(history, encoding_of(settings).GENES)]
        sections.append(Section("Evolution", text, pictures=charts))
    sections += [
        behaviour_section(champion),
        network_section(champion.network),
        *growth_sections(champion),
    ]
    title = f"{folder.resolve().name}: {settings.task}, seed {settings.seed}"
    return Page(title, sections)


def champion_with_code(folder: Path, task_file: TaskFile | None) -> Champion:
    """Load a run's champion, with the user's task file if it is the one that the run used."""
    champion = load_champion(folder, {})
    used = champion.settings.task_file
    if task_file is None:
        return champion
    if used is None or used.digest != task_file.digest:
        remedy = f"; its own is task:={used.remedy}" if used else ""
        raise NeurogenError(f"task: {folder} was not made with this text of it{remedy}")
    settings = champion.settings.model_copy(update={"task_file": task_file})
    return dataclasses.replace(champion, settings=settings)


def replay_section(champion: Champion, title: str = "Replay") -> Section:
    """Play the beginning of the held-out trials."""
    text = "The champion in held-out trials, simulated afresh. "
    if champion.settings.robots:
        text += "A red beam ends at what a sensor sees, and the robot turns orange at a contact. "
    text += "A neuron's disc grows with its activation."
    return Section(title, text, film=Replayer(champion.settings).film(champion.network))


def behaviour_section(champion: Champion, title: str = "The champion at work") -> Section:
    """Show some training and held-out trials, simulated afresh."""
    settings = champion.settings
    training = min(2, len(settings.world))
    held_out = 4 if len(settings.held_out.world) > 3 else 3 - training
    wanted: dict[Purpose, int] = {"training": training, "held_out": held_out if training else 6}
    episodes = simulated(settings, champion.network, wanted)
    plans = [own.stage.plan for own in episodes if own.stage.plan]
    text = "A few trials, simulated afresh; the result is over all the held-out ones."
    if any(len(own.seconds) > LONGEST for own in episodes):
        text += f" Only the first {LONGEST:,} steps of each are drawn."
    if plans:
        text += " A dot marks the start, and a cross each contact."
    if episodes[0].cells:
        text += " Green cells were covered, and pink ones missed; a title gives the share."
    if any(len(plan.lamps) for plan in plans):
        text += " A star is a lamp, which is hollow if it never shone."
    if any(plan.patches for plan in plans):
        text += " A dark shape is a patch on the floor."
    return Section(title, text, pictures=episode_pictures("trial", episodes))


def growth_sections(champion: Champion) -> list[Section]:
    """Show how a grown champion came from its chromosome."""
    encoding = encoding_of(champion.settings)
    if champion.genome is None or not isinstance(encoding, Grown):
        return []
    try:
        genes = encoding.parse(champion.genome)
    except (ValueError, TypeError) as error:
        raise NeurogenError(f"the champion's genome: {error}") from None
    sections = [
        Section(
            "Growth",
            "Each secreted protein has a colour. Inputs are green, outputs purple and other cells "
            "grey. An axon follows one protein's gradient, and connects if it ends on a cell. "
            "Every link of the champion's file is counted here, whether or not it is used.",
            film=growth_film(encoding, genes),
        ),
        Section(
            "The genomic network",
            f"Each of the {len(genes)} genes leads from the protein that switches it on to the one "
            "that it names: blue to activate or attract, orange to repress or repel. The first "
            "cells make the green proteins.",
            pictures=[genomic_picture(genes, dict(enumerate(encoding.type_names)))],
        ),
    ]
    if len(bodies := regrown_bodies(champion)) > 1:
        text = (
            "The same chromosome, grown on other robots with no more evolution, as regrow:=true "
            "does. Each has a picture of its cells and their links, with the robot facing up, and "
            "one of the start of a held-out trial."
        )
        pictures = [picture for body in bodies for picture in body.pictures()]
        sections.append(Section("Other bodies", text, pictures=pictures))
    return sections


def _unit(experiment: Experiment, purpose: Purpose) -> Unit:
    task = make_task(experiment)
    return fitness_unit(experiment, task, task.trials(purpose))


def _training_words(experiment: Experiment) -> str:
    """Say what a curve of fitness shows, and why it need not end at the champion's fitness."""
    costs = ["links"] if experiment.link_cost else []
    costs += [] if experiment.own_fitness else make_task(experiment).training_costs()
    also = f" Training alone also counts {' and '.join(costs)}." if costs else ""
    unit = f"The unit of fitness in training: {_unit(experiment, 'training')}."
    return f"{unit}{also} The result is from other trials, so it can differ."


def _result(folder: Path, experiment: Experiment) -> Section:
    stored = read_summary(folder)
    if stored is None:
        return Section("Result", "The run has not finished. This is its champion so far.")
    summary = dict(flatten(stored))
    groups = [
        {k: v for k, v in summary.items() if "." not in k},
        {k.removeprefix("held_out."): v for k, v in summary.items() if k.startswith("held_out.")},
    ]
    titles = (
        f"The search, and its champion's fitness in validation ({_unit(experiment, 'validation')})",
        f"The champion in the held-out trials ({_unit(experiment, 'held_out')})",
    )
    differences = _differences(experiment)
    text = differences and f"Validation and the held-out trials differ in their {differences}."
    return Section("Result", text, facts=dict(zip(titles, map(facts, groups), strict=True)))


def _differences(experiment: Experiment) -> str:
    """Name what sets the validation trials apart from the held-out ones, beside their length."""
    task = make_task(experiment)
    first, second = task.plan("validation"), task.plan("held_out")
    names = [] if first.fixed and second.fixed else ["starts"]
    names += ["noise"] if task.plant.NOISY else []
    names += ["worlds"] if first.worlds != second.worlds else []
    if experiment.robots and first.varied != second.varied:
        names.append(f"robots, which vary only in {'the first' if first.varied else 'the second'}")
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def network_section(whole: Network, title: str = "The network") -> Section:
    """Show the part of a network that is run, and a table of its weights."""
    network = working_part(whole)
    names = [neuron.name for neuron in network.neurons]
    rows = [(names[k.source], names[k.target], k.weight, k.rule) for k in network.links]
    text = f"{_size(network)}, with the {network.activation} function. "
    if _size(whole) != _size(network):
        text += (
            f"The champion's file has {_size(whole)}: here parallel links are merged, and what "
            "cannot reach an output is left out. "
        )
    links, hidden = working_size(whole)
    if (links, hidden) != (len(network.links), len(network.names("hidden"))):
        text += f"Only {links} and {hidden} of them carry anything from an input to an output. "
    text += "The wider a link, the stronger it is."
    if len(rows) > MOST_ARROWS:
        text += f" Only the strongest {MOST_ARROWS} are drawn."
    header = "from", "to", "weight", "rule"
    tables = [table(header, rows)] if 0 < len(rows) <= _MOST_LINKS else []
    return Section(title, text, tables, [NetworkPanel(network).figure()])


def _size(network: Network) -> str:
    return f"{len(network.links)} links and {len(network.names('hidden'))} hidden neurons"

"""neat-python's recurrent networks on one pole, positions only. Reads the work as JSON.

It gets its fastest form: an episode is one tight Python loop, and a population of 150.
"""

import json
import math
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import neat

work = json.load(sys.stdin)
STEPS, STARTS, MAX_ANGLE = work["steps"], work["starts"], math.radians(36)


def attribute(name, deviation, power, rate, replace):
    keys = {"init_mean": 0, "init_stdev": deviation, "mutate_power": power, "mutate_rate": rate}
    keys |= {"replace_rate": replace, "min_value": -30, "max_value": 30}
    return {f"{name}_{key}": value for key, value in keys.items()}


SECTIONS = {
    "NEAT": {
        "pop_size": 150,
        "fitness_criterion": "max",
        "fitness_threshold": STEPS * len(STARTS),
        "reset_on_extinction": True,
        "no_fitness_termination": False,
    },
    "DefaultGenome": {
        "num_inputs": 2,
        "num_outputs": 1,
        "num_hidden": 0,
        "feed_forward": False,
        "initial_connection": "full_direct",
        "compatibility_disjoint_coefficient": 1,
        "compatibility_weight_coefficient": 0.5,
        "conn_add_prob": 0.3,
        "conn_delete_prob": 0.1,
        "node_add_prob": 0.1,
        "node_delete_prob": 0.05,
        "single_structural_mutation": False,
        "structural_mutation_surer": "default",
        "activation_default": "clamped",
        "activation_options": "clamped",
        "activation_mutate_rate": 0,
        "aggregation_default": "sum",
        "aggregation_options": "sum",
        "aggregation_mutate_rate": 0,
        "enabled_default": True,
        "enabled_mutate_rate": 0.01,
        **attribute("weight", 1, 0.5, 0.8, 0.1),
        **attribute("bias", 0, 0, 0, 0),  # the task is symmetric, so a bias only hinders
        **attribute("response", 0, 0, 0, 0),
        "response_init_mean": 1,
    },
    "DefaultSpeciesSet": {"compatibility_threshold": 3},
    "DefaultStagnation": {
        "species_fitness_func": "max",
        "max_stagnation": 15,
        "species_elitism": 2,
    },
    "DefaultReproduction": {"elitism": 2, "survival_threshold": 0.2, "min_species_size": 2},
}


def balanced(network, x, speed, angle, rate):
    network.reset()
    for step in range(STEPS):
        force = 10 * network.activate((x / 2.4, angle / MAX_ANGLE))[0]
        sin, cos = math.sin(angle), math.cos(angle)
        push = (force + 0.05 * rate * rate * sin) / 1.1
        spin = (9.8 * sin - cos * push) / (0.5 * (4 / 3 - 0.1 * cos * cos / 1.1))
        x, speed = x + 0.02 * speed, speed + 0.02 * (push - 0.05 * spin * cos / 1.1)
        angle, rate = angle + 0.02 * rate, rate + 0.02 * spin
        if abs(x) > 2.4 or abs(angle) > MAX_ANGLE:
            return step
    return STEPS


def solve(seed, config):
    evaluations = 0

    def evaluate(genomes, config):
        nonlocal evaluations
        for _, genome in genomes:
            network = neat.nn.RecurrentNetwork.create(genome, config)
            genome.fitness = sum(balanced(network, *start) for start in STARTS)
        evaluations += len(genomes)

    random.seed(seed)
    began = time.perf_counter()
    best = neat.Population(config).run(evaluate, 100)
    return time.perf_counter() - began, evaluations, best.fitness == STEPS * len(STARTS)


with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "neat.ini")
    path.write_text(
        "".join(
            f"[{name}]\n" + "".join(f"{key} = {value}\n" for key, value in keys.items())
            for name, keys in SECTIONS.items()
        )
    )
    kinds = (
        neat.DefaultGenome,
        neat.DefaultReproduction,
        neat.DefaultSpeciesSet,
        neat.DefaultStagnation,
    )
    runs = [solve(seed, neat.Config(*kinds, str(path))) for seed in work["seeds"]]
seconds, evaluations, solved = zip(*runs, strict=True)
rate = sum(evaluations) / sum(seconds)
print(json.dumps({"seconds": statistics.median(seconds), "rate": rate, "solved": sum(solved)}))

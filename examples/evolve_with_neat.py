"""Networks made elsewhere: neat-python evolves their shapes, and they drive our robot.

It needs neat-python: pip install ".[examples]".
"""

from pathlib import Path

import neat

import neurogen_ros

problem = neurogen_ros.Problem("explore", task="avoid", world="maze", trials=4, steps=300)
config = neat.Config(
    neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation,
    Path(__file__).with_name("neat.ini"),
)  # fmt: skip
keys = config.genome_config.input_keys + config.genome_config.output_keys
names = dict(zip(keys, [*(f"ir{n}" for n in range(8)), "left", "right"], strict=True))


def network_of(genome):
    """Return a genome's network. A neuron's bias becomes a link from our input of that name."""
    links = [(*key, gene.weight) for key, gene in genome.connections.items() if gene.enabled]
    links += [("bias", key, gene.bias) for key, gene in genome.nodes.items()]
    named = [(names.get(a, a), names.get(b, b), weight) for a, b, weight in links]
    return problem.network(named, hidden=[key for key in genome.nodes if key not in names])


def evaluate(genomes, config):
    """Score a whole generation in one call, on trials of its own."""
    networks = [network_of(genome) for _, genome in genomes]
    result = problem.evaluate_networks(networks, generation=population.generation)
    for (_, genome), fitness in zip(genomes, result["fitness"].tolist(), strict=True):
        genome.fitness = fitness


population = neat.Population(config, seed=1)
champion = problem.champion(network=network_of(population.run(evaluate, 30)))
champion.save("neat.json")
print(f"Contact-free in {champion.score()['contact_free']:.0%} of unseen trials; see neat.json")

"""Kheperax's own benchmark under QDax's MAP-Elites, with the settings of its notebook.

Compiling and the first batch are not timed.
"""

import functools
import json
import sys
import time

import jax
import jax.numpy as jnp
from kheperax.tasks.config import KheperaxConfig
from kheperax.tasks.main import KheperaxTask
from qdax.core.containers.mapelites_repertoire import compute_euclidean_centroids
from qdax.core.emitters.mutation_operators import isoline_variation
from qdax.core.emitters.standard_emitters import MixingEmitter
from qdax.core.map_elites import MAPElites

BATCH = 2048

work = json.load(sys.stdin)
task_key, weights_key, search_key = jax.random.split(jax.random.PRNGKey(work["seed"]), 3)
config = KheperaxConfig.get_default()
config.episode_length = 250
config.robot = config.robot.replace(lasers_return_minus_one_if_out_of_range=True)
task, network, score = KheperaxTask.create_default_task(config, task_key)

perturb = functools.partial(isoline_variation, iso_sigma=0.2, line_sigma=0.0)
search = MAPElites(score, MixingEmitter(None, perturb, 1.0, BATCH), lambda archive: {})
first = jax.vmap(network.init)(
    jax.random.split(weights_key, BATCH), jnp.zeros((BATCH, task.observation_size))
)
cells = compute_euclidean_centroids((50, 50), *task.behavior_descriptor_limits)
state = search.init(first, cells, search_key)
update = jax.jit(search.update).lower(*state).compile()

began = time.perf_counter()
for _ in range(work["batches"] - 1):
    archive, emitter_state, _, key = update(*state)
    state = archive, emitter_state, key
filled = float(jnp.isfinite(state[0].fitnesses).mean())
rate = (work["batches"] - 1) * BATCH / (time.perf_counter() - began)
print(json.dumps({"rate": rate, "filled": filled}))

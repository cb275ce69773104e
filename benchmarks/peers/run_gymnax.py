"""gymnax's CartPole under jit, vmap and scan. Reads the work as JSON, and prints steps a second.

It gets the faster of two layouts of the network's arithmetic, and of several unrollings.
"""

import json
import sys
import time

import jax
import jax.numpy as jnp
from gymnax.environments.classic_control.cartpole import CartPole, EnvState

work = json.load(sys.stdin)
STEPS = work["steps"]
env, key = CartPole(), jax.random.PRNGKey(0)
params = env.default_params


def rate(product, unroll):
    def episode(weights, start):
        output, hidden = weights[:4], weights[4:].reshape(4, 6)

        def step(carry, _):
            state, memory, total = carry
            seen = jnp.array([state.x / 2.4, state.theta / 0.6283])
            force = jnp.tanh(product(output, memory))
            memory = jnp.tanh(product(hidden[:, :2], seen) + product(hidden[:, 2:], memory))
            _, state, reward, _, _ = env.step_env(key, state, (force + 1) / 2, params)
            return (state, memory, total + reward), None

        first = EnvState(x=start[0], x_dot=start[1], theta=start[2], theta_dot=start[3], time=0)
        return jax.lax.scan(step, (first, jnp.zeros(4), 0.0), length=STEPS, unroll=unroll)[0][2]

    run = jax.jit(jax.vmap(episode))
    arguments = jnp.array(work["weights"]), jnp.array(work["starts"])
    jax.block_until_ready(run(*arguments))  # compiles
    times = []
    for _ in range(work["repeats"]):
        began = time.perf_counter()
        jax.block_until_ready(run(*arguments))
        times.append(time.perf_counter() - began)
    return len(work["starts"]) * STEPS / min(times)


products = jnp.matmul, lambda matrix, vector: (matrix * vector).sum(axis=-1)
print(json.dumps({"rate": max(rate(product, unroll) for product in products for unroll in (1, 2))}))

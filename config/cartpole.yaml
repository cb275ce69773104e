# A grown network that balances from starts it has never met, seeing positions alone.
# Each attempt grows a shape and then tunes its weights; docs/experiments.md says why.
task: balancing
generations: 10000
population: 32
trials: 32
steps: 250
activation: clip_signed
bias: false
cartpole: {effort: 0.4, spread: 0.95, draw: edges}
growth: {genes: 12, max_weight: 200, new_cells: 0.3, feedback: 0.3}
validation: {trials: 1024, steps: 1000, every: 50}
held_out: {trials: 6, steps: 1000, starts: fixed}

# A grown network that balances from starts it has never met, seeing positions alone.
# Each attempt grows a shape and then tunes its weights; docs/experiments.md says why.
task: balancing
search: tuned
generations: 10000
population: 200
restart_after: 150
trials: 32
steps: 500
link_cost: -300
activation: clip_signed
bias: false
cartpole: {effort: 0.7}
growth: {weights: evolved, initial_weight: 3, max_weight: 100, genes: 40, max_cells: 6,
         daughters: stay_beside, mutation: 0.015}
steady_state: {renewal: 0.8, tournament: 4}
tuned: {shaping: 100, tuning: 500, population: 48}
cmaes: {sigma: 0.05}
validation: {trials: 1024, steps: 1000, every: 50}
held_out: {trials: 6, steps: 1000, starts: fixed}

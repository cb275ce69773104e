task: avoidance
encoding: layered
search: cmaes
world: square
generations: 150
population: 32
trials: 16
steps: 2000
activation: clip_signed
khepera: {scramble: swap_sides}
layered: {genome: floats, plastic: true}
validation: {trials: 64}
held_out: {trials: 100}

task: exploration
encoding: layered
search: cmaes
world: [ell, blocks, baffles, boulders, hall]
generations: 150
population: 32
trials: 20
steps: 3000
activation: tanh
clocks: true
khepera: {bumpers: false}
layered: {genome: floats, max_weight: 100}
validation: {trials: 160}
held_out: {world: [unfamiliar, pillars, rooms, horseshoe], trials: 400}

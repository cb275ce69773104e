# Cover worlds that were never trained in, from the infrared sensors and two clocks alone.
task: exploration
encoding: layered
search: cmaes
world: [ell, blocks, baffles, boulders, hall]
generations: 900
population: 48
restart_after: 80
trials: 20
steps: 3000
activation: tanh
clocks: true
khepera: {bumpers: false}
layered: {genome: floats, recurrent: true, max_weight: 100}
cmaes: {sigma: 0.5}
validation: {trials: 320, every: 20}
held_out: {world: [unfamiliar, pillars, rooms, horseshoe], trials: 400}

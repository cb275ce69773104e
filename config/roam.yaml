# A TurtleBot3 that covers rooms and touches nothing, from 24 sectors of its lidar.
task: roaming
robot: turtlebot3
encoding: layered
search: cmaes
world: [cafe, classroom, lounge, workshop, office]
generations: 250
population: 48
trials: 20
steps: 1500
activation: tanh
clocks: true
khepera: {bumpers: false, margin: 0.05}
layered: {genome: floats, max_weight: 1000}
cmaes: {sigma: 4}
validation: {trials: 500, every: 20}
held_out: {world: flat, trials: 100}

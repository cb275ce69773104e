# Floreano and Mondada's homing: keep moving for 150 steps, on a battery that lasts 50.
task: homing
world: charger
robot: khepera_homing
generations: 3500
population: 32
target: 50
restart_after: 100
trials: 32
steps: 150
activation: tanh
khepera: {bumpers: false}
growth: {new_cells: 0.05}
validation: {trials: 512, contenders: 1, every: 20}
held_out: {trials: 1000, varied: true}

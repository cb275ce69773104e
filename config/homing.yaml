task: homing
world: charger
robot: khepera_homing
target: 50
generations: 3000
population: 32
trials: 32
steps: 150
activation: tanh
khepera: {bumpers: false}
validation: {trials: 256, contenders: 2}
held_out: {trials: 1000, varied: true}

task: t_maze
world: [t_narrow, t_middle, t_wide]
target: 0.99
robot: khepera_lights
generations: 3000
population: 32
trials: 32
steps: 200
starts: fixed
activation: tanh
khepera: {bumpers: false}
validation: {trials: 256, contenders: 2}
held_out: {trials: 1000, varied: true}

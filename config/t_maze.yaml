# Jakobi's T-maze: turn to the side on which a lamp shone, long after it went out.
task: t_maze
world: [t_narrow, t_middle, t_wide]
target: 0.99
robot: khepera_lights
generations: 3000
population: 96
restart_after: 200
trials: 24
steps: 150
starts: fixed
activation: tanh
khepera: {bumpers: false}
growth: {genes: 32, new_cells: 0.25, latches: 1}
validation: {trials: 512, contenders: 1, every: 20}
held_out: {trials: 1000, varied: true}

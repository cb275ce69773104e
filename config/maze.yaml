# The default: a grown network that laps the maze on any Khepera, and touches nothing.
# Attempts follow one another until a champion meets the target; docs/experiments.md says why.
task: maze
world: maze
robot: [khepera1, khepera2]
generations: 3000
population: 32
target: 15  # laps
restart_after: 20
trials: 16
steps: 400
activation: tanh
khepera: {bumpers: false, margin: 0.004}
maze: {contact_cost: 0.2, clean_trials: 100}
growth: {genes: 30, new_cells: 0, feedback: 0}
tuned: {shaping: 2, population: 12}
validation: {trials: 32, steps: 10000, contenders: 2}
held_out: {trials: 20, steps: 10000}

# The default: a grown network that laps the maze from any start and touches nothing.
# Attempts follow one another until a champion meets the target; docs/experiments.md says why.
task: maze
world: maze
generations: 2400
population: 200
target: 12  # laps
restart_after: 40
trials: 8
steps: 600
activation: clip_signed
khepera: {bumpers: false, margin: 0.006}
maze: {contact_cost: 0.2, clean_trials: 100}
growth: {weights: evolved, genes: 40, max_cells: 20, daughters: stay_beside}
steady_state: {renewal: 0.8}
validation: {trials: 32, steps: 10000, contenders: 2}
held_out: {trials: 20, steps: 10000}

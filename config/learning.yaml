# Explore without a contact, under glare: in each trial, each sensor reads too high by an amount
# of its own. A fixed threshold is then blind or dazzled; a plastic link can adapt.
task: exploration
world: square
generations: 300
population: 100
trials: 8
steps: 1000
khepera: {glare: 800, stop_on_contact: true}
learning: {rate: 0.03, bound: 50}
growth: {weights: evolved, genes: 40, max_cells: 20, daughters: stay_beside}
steady_state: {renewal: 0.8}
validation: {trials: 64}
held_out: {trials: 100}

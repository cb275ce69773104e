# Michel, sections 8 and 9: as far as possible from one start, in a minute, without a contact.
task: maze
world: maze
generations: 200
population: 100
trials: 1
steps: 600
starts: fixed
fresh_trials: false
readings: raw
varied: false
khepera: {stop_on_contact: true}
growth: {weights: table}
maze: {fitness: distance}
validation: {trials: 16}
held_out: {trials: 20, steps: 10000, starts: random}

# Walker and Miglino, section 3. Choose with network:=perceptron (the default), clocks or hidden.
task: exploration
encoding: layered
search: truncation
world: [rectangle, square]
generations: 100
population: 100
trials: 8
steps: 1000
activation: logistic
readings: raw
varied: false
khepera: {bumpers: false}
exploration: {fitness: walker}
validation: {trials: 16}
held_out: {world: unfamiliar, trials: 4, steps: 3000, population: true}

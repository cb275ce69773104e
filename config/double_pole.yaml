task: double_pole
encoding: layered
search: cmaes
generations: 5000
population: 16
trials: 1
steps: 1000
starts: fixed
fresh_trials: false
activation: tanh
bias: false
layered: {genome: floats, hidden: 3, recurrent: true, max_weight: 1000}
validation: {trials: 32, starts: random, every: 4}
restart_after: 200

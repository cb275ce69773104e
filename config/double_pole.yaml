# The field's benchmark: two poles and no velocities. One neuron with a recurrent link is enough.
task: double_pole
encoding: layered
search: cmaes
generations: 2000
population: 16
restart_after: 30
trials: 1
steps: 1000
starts: fixed
fresh_trials: false
activation: tanh
bias: false
layered: {genome: floats, recurrent: true, max_weight: 1000}
cmaes: {sigma: 0.5}
validation: {trials: 32, starts: random, every: 2, contenders: 1}

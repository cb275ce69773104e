# Michel, section 7: positions only, Table 3's six starts, and the threshold rule.
task: balancing
generations: 10000
population: 100
target: 6006
trials: 6
steps: 1001
starts: fixed
fresh_trials: false
activation: clip_signed
bias: false
cartpole: {threshold: 0.1}
growth: {weights: table}
validation: {every: 10, contenders: 1}

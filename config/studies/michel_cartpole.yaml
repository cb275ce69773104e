question: How soon is the pole balanced, and from how many of the 625 other starts?
experiment: michel_cartpole
seeds: 10
settings: {generations: 5000}
variants:
  20 ms: {}
  2 ms: {cartpole.period: 0.002}
  # The paper's second experiment does not print its starts. These are one fixed random set.
  20 ms, wider: {starts: random, trials: 16, target: 16016, cartpole.spread: 0.6,
                 cartpole.threshold: 0, generations: 2000}
  2 ms, wider: {starts: random, trials: 16, target: 16016, cartpole.spread: 0.6,
                cartpole.threshold: 0, generations: 2000, cartpole.period: 0.002}
measures: [solved, evaluations, held_out_generalisation]
compare:
  - [2 ms, 20 ms]
  - ["20 ms, wider", 20 ms]
  - ["2 ms, wider", 2 ms]

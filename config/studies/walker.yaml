question: Do clocks help in an unfamiliar box, and do hidden neurons hurt in training?
experiment: walker
seeds: 5
variants:
  perceptron: {network: perceptron}
  clocks: {network: clocks}
  hidden: {network: hidden}
  perceptron ±1: {network: perceptron, layered.max_weight: 1}
  clocks ±1: {network: clocks, layered.max_weight: 1}
  hidden ±1: {network: hidden, layered.max_weight: 1}
measures:
  - population_training  # the paper's figure 4
  - selected_training
  - best_training
  - population_held_out_fitness  # its figure 5
  - selected_held_out_fitness
  - best_held_out_fitness
  - population_held_out_coverage
  - selected_held_out_coverage
  - best_held_out_coverage
compare:
  - [clocks, perceptron]
  - [hidden, perceptron]
  - [clocks ±1, perceptron ±1]
  - [hidden ±1, perceptron ±1]

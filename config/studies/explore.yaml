question: Do clocks keep their lead among obstacles that the robot has not seen?
experiment: walker
seeds: 20
settings:
  held_out: {world: [pillars, rooms, horseshoe], trials: 60, population: false}
variants:
  # Walker and Miglino's own robots, which know only two empty boxes.
  boxes, no clocks: {network: perceptron}
  boxes, clocks: {network: clocks}
  # The same networks and search, trained among other obstacles for coverage.
  obstacles, no clocks: {network: perceptron, world: &varied [ell, blocks, baffles, boulders, hall],
                         trials: 10, steps: 3000, exploration.fitness: coverage}
  obstacles, clocks: {network: clocks, world: *varied,
                      trials: 10, steps: 3000, exploration.fitness: coverage}
measures: [held_out_coverage]
compare:
  - ["boxes, clocks", "boxes, no clocks"]
  - ["obstacles, clocks", "obstacles, no clocks"]

# 20 to 40 minutes on two cores. The generations give the variants of a task about as many
# evaluations. Each direct network was tuned for its task, on other seeds.
question: Does growth beat a direct network, and which of its mechanisms does it need?
experiment: maze
seeds: 10
variants:
  maze, grown: {experiment: maze, generations: 2350}
  maze, direct: {experiment: maze, encoding: layered, search: cmaes,
    layered.genome: floats, layered.max_weight: 200,
    generations: 3000, population: 10, cmaes.sigma: 0.6}
  maze, no diffusion: {experiment: maze, generations: 2350, growth.diffusion: 0}
  maze, no division: {experiment: maze, generations: 2350, growth.division: false}
  maze, no migration: {experiment: maze, generations: 2350, growth.migration: false}

  cartpole, grown: {experiment: cartpole, generations: 6000}
  cartpole, direct: {experiment: cartpole, encoding: layered, search: cmaes,
    layered.genome: floats, layered.max_weight: 200,
    generations: 6200, population: 16, cmaes.sigma: 0.3, restart_after: 300,
    layered.hidden: 3, layered.shortcuts: true, sweeps: 1}
  cartpole, no diffusion: {experiment: cartpole, generations: 6000, growth.diffusion: 0}
  cartpole, no division: {experiment: cartpole, generations: 6000, growth.division: false}
  cartpole, no migration: {experiment: cartpole, generations: 6000, growth.migration: false}

  double pole, grown: {experiment: double_pole, encoding: grown, generations: 1900}
  double pole, direct: {experiment: double_pole, generations: 1900}
  double pole, no diffusion: {experiment: double_pole, encoding: grown, generations: 1900,
    growth.diffusion: 0}
  double pole, no division: {experiment: double_pole, encoding: grown, generations: 1900,
    growth.division: false}
  double pole, no migration: {experiment: double_pole, encoding: grown, generations: 1900,
    growth.migration: false}

  explore, grown: {experiment: explore, encoding: grown, generations: 320, validation.contenders: 1}
  explore, direct: {experiment: explore,
    generations: 250, population: 24, cmaes.sigma: 0.3, validation.contenders: 1}
  explore, no diffusion: {experiment: explore, encoding: grown, generations: 320, validation.contenders: 1,
    growth.diffusion: 0}
  explore, no division: {experiment: explore, encoding: grown, generations: 320, validation.contenders: 1,
    growth.division: false}
  explore, no migration: {experiment: explore, encoding: grown, generations: 320, validation.contenders: 1,
    growth.migration: false}

  t_maze, grown: {experiment: t_maze}
  t_maze, direct: {experiment: t_maze, encoding: layered, search: cmaes,
    layered.genome: floats, layered.max_weight: 200,
    generations: 2750, population: 24, cmaes.sigma: 0.5,
    layered.hidden: 4, layered.recurrent: true, layered.shortcuts: true}
  t_maze, no diffusion: {experiment: t_maze, growth.diffusion: 0}
  t_maze, no division: {experiment: t_maze, growth.division: false}
  t_maze, no migration: {experiment: t_maze, growth.migration: false}

  homing, grown: {experiment: homing}
  homing, direct: {experiment: homing, encoding: layered, search: cmaes,
    layered.genome: floats, layered.max_weight: 200,
    generations: 3750, population: 16, cmaes.sigma: 0.7}
  homing, no diffusion: {experiment: homing, growth.diffusion: 0}
  homing, no division: {experiment: homing, growth.division: false}
  homing, no migration: {experiment: homing, growth.migration: false}

measures:
  - solved
  - evaluations
  - held_out_laps
  - held_out_generalisation
  - held_out_coverage
  - held_out_correct
  - held_out_alive
  - links
  - hidden

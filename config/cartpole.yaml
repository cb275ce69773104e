task: balancing
generations: 400
population: 200
trials: 32
steps: 500
activation: clip_signed
bias: false
growth: {weights: evolved, daughters: stay_beside, max_weight: 100, max_cells: 17}
steady_state: {renewal: 0.8}
validation: {trials: 1024, steps: 1000}
held_out: {trials: 1000, steps: 1000}

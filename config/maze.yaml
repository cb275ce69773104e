task: maze
world: maze
generations: 300
population: 200
trials: 8
steps: 600
khepera: {stop_on_contact: true}
growth: {weights: evolved, daughters: stay_beside}
steady_state: {renewal: 0.8}
validation: {trials: 32, steps: 3000}
held_out: {trials: 20, steps: 10000}

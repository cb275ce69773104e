task: maze
world: maze
generations: 300
population: 200
trials: 4
steps: 600
khepera: {bumpers: false}
maze: {contact_cost: 0.1}
growth: {weights: evolved, daughters: stay_beside}
steady_state: {renewal: 0.8}
validation: {trials: 32, steps: 3000}
held_out: {trials: 20, steps: 10000}

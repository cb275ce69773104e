# A grown network that balances from starts it has never met, seeing positions alone.
# docs/experiments.md says why it trains as it does.
task: balancing
generations: 30000
population: 32
restart_after: 600
trials: 64
steps: 250
activation: clip_signed
bias: false
cartpole: {effort: 0.15, spread: 0.95, draw: edges}
growth: {genes: 14, max_weight: 200, feedback: 0.3, motifs: 0.7, deletion: 0.03}
tuned: {tuning: 120}
validation: {trials: 4096, steps: 1000, every: 50, contenders: 1}
held_out: {trials: 6, steps: 1000, starts: fixed}

question: Do plastic links pay when the sensors differ from trial to trial?
experiment: learning
seeds: 20
variants:
  glare, fixed: {growth.plastic: false}
  glare, plastic: {}
  swapped, fixed: {khepera.glare: 0, khepera.swapped: 0.5, growth.plastic: false}
  swapped, plastic: {khepera.glare: 0, khepera.swapped: 0.5}
measures: [held_out_coverage, held_out_contact_free]
compare:
  - ["glare, plastic", "glare, fixed"]
  - ["swapped, plastic", "swapped, fixed"]

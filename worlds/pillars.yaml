# The size of the unfamiliar box, with five pillars. No shipped experiment trains here.
walls:
  - [[0, 0], [1.2, 0], [1.2, 0.9], [0, 0.9], [0, 0]]
discs:
  - {centre: [0.25, 0.25], radius: 0.06}
  - {centre: [0.3, 0.65], radius: 0.04}
  - {centre: [0.6, 0.45], radius: 0.08}
  - {centre: [0.95, 0.2], radius: 0.04}
  - {centre: [0.9, 0.68], radius: 0.06}
start: {x: 0.6, y: 0.15, heading: 0}

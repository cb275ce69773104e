# A long empty room. `explore` trains here.
walls:
  - [[0, 0], [1.5, 0], [1.5, 0.8], [0, 0.8], [0, 0]]
start: {x: 0.75, y: 0.4, heading: 0}

# A hall with two thin walls. `explore` trains here.
walls:
  - [[0, 0], [1.4, 0], [1.4, 0.7], [0, 0.7], [0, 0]]
  - [[0.5, 0], [0.5, 0.4]]
  - [[0.9, 0.7], [0.9, 0.3]]
start: {x: 0.2, y: 0.2, heading: 90}

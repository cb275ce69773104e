# The size of the unfamiliar box, with a dead end. No shipped experiment trains here.
walls:
  - [[0, 0], [1.2, 0], [1.2, 0.9], [0, 0.9], [0, 0]]
polygons:
  - [[0.4, 0.2], [0.9, 0.2], [0.9, 0.7], [0.4, 0.7], [0.4, 0.6],
     [0.8, 0.6], [0.8, 0.3], [0.4, 0.3]]
start: {x: 0.2, y: 0.45, heading: 0}

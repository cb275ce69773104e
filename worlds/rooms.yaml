# The size of the unfamiliar box, as two rooms with a door. No shipped experiment trains here.
walls:
  - [[0, 0], [1.2, 0], [1.2, 0.9], [0, 0.9], [0, 0]]
  - [[0.7, 0], [0.7, 0.3]]
  - [[0.7, 0.6], [0.7, 0.9]]
polygons:
  - [[0.2, 0.5], [0.4, 0.5], [0.4, 0.7], [0.2, 0.7]]
start: {x: 0.3, y: 0.2, heading: 0}

# Round and slanting obstacles. `explore` trains here.
walls:
  - [[0, 0], [1.1, 0], [1.1, 1.0], [0, 1.0], [0, 0]]
polygons:
  - [[0.65, 0.2], [0.9, 0.3], [0.7, 0.45]]
discs:
  - {centre: [0.3, 0.7], radius: 0.1}
  - {centre: [0.8, 0.75], radius: 0.04}
start: {x: 0.2, y: 0.2, heading: 45}

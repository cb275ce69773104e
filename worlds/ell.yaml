# An L-shaped room with a pillar. `explore` trains here.
walls:
  - [[0, 0], [1.3, 0], [1.3, 0.5], [0.6, 0.5], [0.6, 1.1], [0, 1.1], [0, 0]]
discs:
  - {centre: [0.3, 0.3], radius: 0.05}
start: {x: 0.9, y: 0.25, heading: 180}

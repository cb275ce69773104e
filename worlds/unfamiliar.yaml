# Walker and Miglino's test box: 108 cells.
walls:
  - [[0, 0], [1.2, 0], [1.2, 0.9], [0, 0.9], [0, 0]]
start: {x: 0.6, y: 0.45, heading: 0}

# Walker and Miglino's first training box: 36 cells.
walls:
  - [[0, 0], [0.9, 0], [0.9, 0.4], [0, 0.4], [0, 0]]
start: {x: 0.45, y: 0.2, heading: 0}

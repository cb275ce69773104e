# Walker and Miglino's second training box: 36 cells.
walls:
  - [[0, 0], [0.6, 0], [0.6, 0.6], [0, 0.6], [0, 0]]
start: {x: 0.3, y: 0.3, heading: 0}

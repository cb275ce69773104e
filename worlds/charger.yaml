# Floreano and Mondada's box of 40 x 45 cm. The black corner under the lamp is the charger.
walls:
  - [[0, 0], [0.4, 0], [0.4, 0.45], [0, 0.45], [0, 0]]
lamps:
  - {centre: [0.01, 0.01], radius: 0.5}
patches:
  - {centre: [0, 0], radius: 0.08}
start: {x: 0.2, y: 0.225, heading: 0}

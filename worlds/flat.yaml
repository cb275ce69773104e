# A furnished flat, for a robot of a TurtleBot3's size. No shipped experiment trains here.
walls:
  - [[0, 0], [7, 0], [7, 5], [2, 5], [2, 4], [0, 4], [0, 0]]
  - [[4.2, 0], [4.2, 1.7]]
  - [[4.2, 5], [4.2, 2.5], [5, 2.5]]
  - [[5.8, 2.5], [7, 2.5]]
polygons:
  - [[0, 1.2], [0.8, 1.2], [0.8, 3], [0, 3]]
  - [[1.5, 1.7], [2, 1.7], [2, 2.6], [1.5, 2.6]]
  - [[5.1, 3.5], [7, 3.5], [7, 5], [5.1, 5]]
  - [[4.2, 0], [7, 0], [7, 0.6], [4.2, 0.6]]
discs:
  - {centre: [2.7, 3.3], radius: 0.015}
  - {centre: [3.6, 3.3], radius: 0.015}
  - {centre: [2.7, 4.4], radius: 0.015}
  - {centre: [3.6, 4.4], radius: 0.015}
  - {centre: [3.5, 0.5], radius: 0.15}
start: {x: 3, y: 2, heading: 0}

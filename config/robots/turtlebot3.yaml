# A TurtleBot3 Burger, from ROBOTIS's description and drivers; docs/profiles.md says how.
format: 2
model: turtlebot3
diameter: 0.2
wheel_separation: 0.16
wheel_radius: 0.033
speed_unit: 0.005
top_speed: 0.22
acceleration: 1.0
period: 0.2  # one scan
sensors:
- {kind: lidar, sectors: 24, x: -0.032, nearest: 0.12, reach: 3.5, noise: 0.01, topic: scan}

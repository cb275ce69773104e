# An e-puck, from the figures in the drivers epuck_ros2 and webots_ros2_epuck; docs/profiles.md says
# how. Its sensors are listed in a Khepera's order, so that a champion of one runs on the other.
format: 2
model: epuck
diameter: 0.074
wheel_separation: 0.052
wheel_radius: 0.02
speed_unit: 0.0105
top_speed: 0.126
period: 0.1
saturation: 4095
beam: 8
noise_dark: 5
noise_lit: 10
sensors:
- {bearing: 90, baseline: 120, gain: 0.2513, offset: 0.005355, reach: 0.05, topic: ps5}
- {bearing: 45, baseline: 120, gain: 0.2513, offset: 0.005355, reach: 0.05, topic: ps6}
- {bearing: 15, baseline: 120, gain: 0.2513, offset: 0.005355, reach: 0.05, topic: ps7}
- {bearing: -15, baseline: 120, gain: 0.2513, offset: 0.005355, reach: 0.05, topic: ps0}
- {bearing: -45, baseline: 120, gain: 0.2513, offset: 0.005355, reach: 0.05, topic: ps1}
- {bearing: -90, baseline: 120, gain: 0.2513, offset: 0.005355, reach: 0.05, topic: ps2}
- {bearing: -150, baseline: 120, gain: 0.2513, offset: 0.005355, reach: 0.05, topic: ps3}
- {bearing: 150, baseline: 120, gain: 0.2513, offset: 0.005355, reach: 0.05, topic: ps4}

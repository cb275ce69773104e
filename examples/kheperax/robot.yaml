# Kheperax's robot: each wheel moves up to 25 mm a step, and three rays see 0.2 m from its centre.
model: kheperax
# Kheperax stops a step that ends within 15 mm of a wall. We keep the whole of a step clear, and
# so stop a body of this size at the same distance.
diameter: 0.01658
wheel_separation: 0.03
top_speed: 0.25
speed_unit: 0.000025  # commands are whole units, so these are as fine as they can be
sensors:
- {kind: range, bearing: 45, reach: 0.19171}
- {kind: range, bearing: 0, reach: 0.19171}
- {kind: range, bearing: -45, reach: 0.19171}

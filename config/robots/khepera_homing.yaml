# khepera_lights, with a sensor that looks at the floor. Its steps last twice as long, since in fifty
# of the usual ones it could not turn and cross the box of the homing task.
format: 2
model: khepera_homing
diameter: 0.055
wheel_separation: 0.053
period: 0.2
saturation: 1023
beam: 6.0
noise_dark: 5.479
noise_lit: 36.56
sensors:
- {bearing: 71.79, baseline: 1.0, gain: 0.5971, offset: 0.0008378, reach: 0.0347}
- {bearing: 44.85, baseline: 1.0, gain: 0.607, offset: 0.002233, reach: 0.03532}
- {bearing: 10.0, baseline: 1.0, gain: 0.6434, offset: 0.003724, reach: 0.03197}
- {bearing: -13.19, baseline: 1.0, gain: 0.678, offset: 0.006012, reach: 0.02762}
- {bearing: -41.93, baseline: 1.0, gain: 0.8932, offset: 0.004363, reach: 0.03564}
- {bearing: -72.92, baseline: 1.0, gain: 0.6783, offset: 0.0001, reach: 0.04531}
- {bearing: -167.1, baseline: 1.0, gain: 0.5816, offset: 0.002347, reach: 0.03396}
- {bearing: 168.5, baseline: 1.0, gain: 0.7603, offset: 0.001665, reach: 0.04747}
- {kind: light, bearing: 72, dark: 500, bright: 10, noise: 5}
- {kind: light, bearing: -73, dark: 500, bright: 10, noise: 5}
- {kind: floor, noise: 0.01}

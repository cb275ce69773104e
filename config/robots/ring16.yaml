# A made-up robot: a Khepera I's body, with 16 of its average sensor evenly round the rim.
format: 2
model: ring16
diameter: 0.055
wheel_separation: 0.053
saturation: 1023
beam: 6.0
noise_dark: 5.479
noise_lit: 36.56
sensors:
- {bearing: 168.75, baseline: 1.0, gain: 0.67, offset: 0.0026, reach: 0.036}
- {bearing: 146.25, baseline: 1.0, gain: 0.67, offset: 0.0026, reach: 0.036}
- {bearing: 123.75, baseline: 1.0, gain: 0.67, offset: 0.0026, reach: 0.036}
- {bearing: 101.25, baseline: 1.0, gain: 0.67, offset: 0.0026, reach: 0.036}
- {bearing: 78.75, baseline: 1.0, gain: 0.67, offset: 0.0026, reach: 0.036}
- {bearing: 56.25, baseline: 1.0, gain: 0.67, offset: 0.0026, reach: 0.036}
- {bearing: 33.75, baseline: 1.0, gain: 0.67, offset: 0.0026, reach: 0.036}
- {bearing: 11.25, baseline: 1.0, gain: 0.67, offset: 0.0026, reach: 0.036}
- {bearing: -11.25, baseline: 1.0, gain: 0.67, offset: 0.0026, reach: 0.036}
- {bearing: -33.75, baseline: 1.0, gain: 0.67, offset: 0.0026, reach: 0.036}
- {bearing: -56.25, baseline: 1.0, gain: 0.67, offset: 0.0026, reach: 0.036}
- {bearing: -78.75, baseline: 1.0, gain: 0.67, offset: 0.0026, reach: 0.036}
- {bearing: -101.25, baseline: 1.0, gain: 0.67, offset: 0.0026, reach: 0.036}
- {bearing: -123.75, baseline: 1.0, gain: 0.67, offset: 0.0026, reach: 0.036}
- {bearing: -146.25, baseline: 1.0, gain: 0.67, offset: 0.0026, reach: 0.036}
- {bearing: -168.75, baseline: 1.0, gain: 0.67, offset: 0.0026, reach: 0.036}

model: khepera1
diameter: 0.055
wheel_separation: 0.053
noise_dark: 4.5
noise_lit: 35
sensors:
- {bearing: 73, baseline: 1.8, gain: 0.585, offset: 0.00088, reach: 0.034}
- {bearing: 44, baseline: 1.8, gain: 0.509, offset: 0.00099, reach: 0.0351}
- {bearing: 12, baseline: 1.8, gain: 0.756, offset: 0.0055, reach: 0.0314}
- {bearing: -12, baseline: 1.8, gain: 0.578, offset: 0.00487, reach: 0.0273}
- {bearing: -44, baseline: 1.8, gain: 0.951, offset: 0.0053, reach: 0.035}
- {bearing: -73, baseline: 1.8, gain: 0.659, offset: 0.0001, reach: 0.0444}
- {bearing: -168, baseline: 1.8, gain: 0.682, offset: 0.004, reach: 0.0332}
- {bearing: 168, baseline: 1.8, gain: 0.72, offset: 0.0013, reach: 0.0468}

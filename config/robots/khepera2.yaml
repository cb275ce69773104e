# A Khepera II facing white paper, fitted to the ten readings that RoadNarrows' library quotes from
# K-Team's manual. The bearings and the noise are the Khepera I's, for want of data.
format: 2
model: khepera2
diameter: 0.07
wheel_separation: 0.053
saturation: 1020
beam: 6
noise_dark: 4.5
noise_lit: 35
sensors:
- {bearing: 73, baseline: 80, gain: 0.303, offset: 0.008, reach: 0.12}
- {bearing: 44, baseline: 80, gain: 0.303, offset: 0.008, reach: 0.12}
- {bearing: 12, baseline: 80, gain: 0.303, offset: 0.008, reach: 0.12}
- {bearing: -12, baseline: 80, gain: 0.303, offset: 0.008, reach: 0.12}
- {bearing: -44, baseline: 80, gain: 0.303, offset: 0.008, reach: 0.12}
- {bearing: -73, baseline: 80, gain: 0.303, offset: 0.008, reach: 0.12}
- {bearing: -168, baseline: 80, gain: 0.303, offset: 0.008, reach: 0.12}
- {bearing: 168, baseline: 80, gain: 0.303, offset: 0.008, reach: 0.12}

"""Fit a robot profile to readings of a flat wall."""

import contextlib
import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import OptimizeResult, least_squares

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import dump_yaml, limits_of
from neurogen_ros.formats.profile import Profile
from neurogen_ros.formats.sensors import InfraredSensor
from neurogen_ros.hardware.checks import check_port
from neurogen_ros.hardware.detached import DetachedDriver
from neurogen_ros.hardware.protocol import SENSORS, check_profile
from neurogen_ros.hardware.samples import SAMPLING_SPEED, Samples, read_table, take_samples
from neurogen_ros.plants.khepera.responses import FULLY_LIT
from neurogen_ros.runs.files import write_whole
from neurogen_ros.settings.tools import Calibration

_FIELDS = ("bearing", "baseline", "gain", "offset", "reach")
# A profile's own limits; but while it is fitted, a bearing may pass straight behind.
_LOWEST, _HIGHEST = np.array(
    [(-360, 360), *(limits_of(InfraredSensor, name) for name in _FIELDS[1:])]
).T

_LEAST_SIGNAL = 100  # counts between a sensor's lowest and highest reading
_WORST_ERROR = 90  # counts, root mean square; a real wall gives 30, and a real lamp 113
_POST_RADII = (0.025, 0.05, 0.1, 0.2)  # m
_BETTER_FIT = 0.8  # of the wall's error; real posts come to 0.55 or less, and a real wall to 1.7


def calibrate(table: Path | None, settings: Calibration) -> str:
    """Write the profile, and return a few lines on how well it fits."""
    check_profile(settings.robot)
    out = Path(settings.out)
    if out.exists() or not out.parent.is_dir():
        raise NeurogenError(f"out: {out} exists, or its folder does not; choose another name")
    if table and not settings.port:
        samples = read_table(table)
    elif settings.port and not table:
        check_port(settings.robot, settings.port, settings.baud)
        driver = DetachedDriver(settings.port, settings.baud, SAMPLING_SPEED, command_timeout=0.5)
        with contextlib.closing(driver):
            samples = take_samples(driver, settings.robot)
    else:
        raise NeurogenError("give either a sample table or port:=DEVICE")
    profile, errors = fit_profile(samples, settings.robot)
    overall = math.sqrt(np.mean(errors**2))
    _refuse_other_obstacles(samples, settings.robot, overall)
    write_whole(out, dump_yaml(profile.model_dump(mode="json")))
    return (
        f"Wrote {out}; use it with robot:={out}\n"
        f"Error of the fit over {len(samples.gaps)} samples: {overall:.1f} counts RMS, of 1023\n"
        f"By sensor: {', '.join(f'{error:.1f}' for error in errors)}"
    )


def fit_profile(samples: Samples, base: Profile) -> tuple[Profile, NDArray[np.float64]]:
    """Return ``base`` with fitted sensors and noise, and each sensor's RMS error in counts."""
    fits = np.array([_fit_sensor(samples, base, index).x for index in range(SENSORS)])
    light = np.column_stack([_level(fit, samples, base) - fit[1] for fit in fits])
    # Readings are cut off at zero, which lifts their mean in the dark but not their median.
    for fit, dark, readings in zip(fits, light.T == 0, samples.readings.T, strict=True):
        fit[1] = min(np.median(readings[dark]), _HIGHEST[1]) if dark.any() else fit[1]
    levels = light + fits[:, 1]
    expected = np.clip(levels, 0, base.saturation)
    residuals = samples.readings - expected
    lit = (light > FULLY_LIT) & (levels < base.saturation - FULLY_LIT)
    # Successive samples share the model's own error, so differencing leaves the noise.
    jitter = np.diff(residuals, 2, axis=0)[lit[2:] & lit[1:-1] & lit[:-2]] / math.sqrt(6)
    noise_dark = _dark_noise(residuals[light == 0])
    # The sensors are mirrored, so a bias that they all share is a slanted start, not the robot.
    bearings = fits[:, 0]
    bearings -= np.mean(_wrapped(bearings + bearings[base.mirrored])) / 2
    fits[:, 0] = _wrapped(bearings)
    fitted = {
        "sensors": [dict(zip(_FIELDS, map(_rounded, fit), strict=True)) for fit in fits],
        "noise_dark": _rounded(min(noise_dark, limits_of(Profile, "noise_dark")[1]))
        if noise_dark
        else base.noise_dark,
        "noise_lit": _rounded(min(jitter.std(), limits_of(Profile, "noise_lit")[1]))
        if len(jitter) > 1
        else base.noise_lit,
    }
    return Profile(**base.model_dump() | fitted), np.sqrt(np.mean(residuals**2, axis=0))


def _refuse_other_obstacles(samples: Samples, base: Profile, wall_error: float) -> None:
    """A post can fit a wall's model as well as a real wall does, but it fits a post's better."""
    post_error = min(
        np.std([_fit_sensor(samples, base, index, 1 / radius).fun for index in range(SENSORS)])
        for radius in _POST_RADII
    )
    if wall_error > _WORST_ERROR or post_error < _BETTER_FIT * wall_error:
        raise NeurogenError(
            f"the readings are not of a flat wall: its model is {wall_error:.0f} counts out, "
            f"and that of a round post {post_error:.0f}"
        )


def _fit_sensor(
    samples: Samples, base: Profile, index: int, curvature: float = 0
) -> OptimizeResult:
    readings = samples.readings[:, index]
    if np.ptp(readings) < _LEAST_SIGNAL:
        raise NeurogenError(f"sensor {index} never saw the wall; is it broken or covered?")

    def misfit(parameters: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.minimum(_level(parameters, samples, base, curvature), base.saturation) - readings

    first = np.clip([getattr(base.sensors[index], name) for name in _FIELDS], _LOWEST, _HIGHEST)
    scale = (10, 10, 0.1, 0.002, 0.005)
    return least_squares(misfit, first, bounds=(_LOWEST, _HIGHEST), x_scale=scale)


def _level(
    parameters: NDArray[np.float64], samples: Samples, base: Profile, curvature: float = 0
) -> NDArray[np.float64]:
    """Return a sensor's noiseless, unclipped response to a wall, or a post of 1 / ``curvature``."""
    bearing, baseline, gain, offset, reach = parameters
    slant = np.radians(np.clip(np.abs(_wrapped(samples.bearings - bearing)) - base.beam / 2, 0, 89))
    radius = base.diameter / 2
    nearest = radius + samples.gaps
    # Where a ray from the robot's centre meets the circle, in a form that holds for a line too.
    axis = 1 + curvature * nearest
    chord = 1 - (axis * np.sin(slant)) ** 2
    distance = nearest * (1 + axis) / (axis * np.cos(slant) + np.sqrt(np.maximum(chord, 0)))
    gap = np.where(chord > 0, np.maximum(distance - radius, 0), np.inf)
    light = gain * np.maximum((gap + offset) ** -2 - (reach + offset) ** -2, 0)
    level: NDArray[np.float64] = baseline + light
    return level


def _dark_noise(residuals: NDArray[np.float64]) -> float:
    """Measure from readings above the baseline alone, less glimpses of the wall."""
    above = residuals[residuals > 0]
    return float(np.sqrt(np.mean(above[above <= 5 * np.median(above)] ** 2))) if len(above) else 0.0


def _wrapped(degrees: NDArray[np.float64]) -> NDArray[np.float64]:
    return (degrees + 180) % 360 - 180


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")

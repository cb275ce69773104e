"""A cart with one pole or two, by Wieland's equations, of which only positions are observed.

One pole is Michel's system: no friction, explicit Euler. Two poles are the field's benchmark:
friction, and two Runge-Kutta steps for each action.
"""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurogen_ros.compiled.arithmetic import clip, sin_cos
from neurogen_ros.compiled.cache import inlined
from neurogen_ros.compiled.lanes import (
    Lanes,
    Rows,
    absolute,
    allocate,
    fma,
    rows,
    splat,
    store_doubles,
    where,
)
from neurogen_ros.network.ports import ANGLE, FORCE, Channel, Ports
from neurogen_ros.network.scaling import SCALE_FIELDS
from neurogen_ros.options import RANDOM_STARTS, Options, Share, option
from neurogen_ros.plants.base import (
    COMMON_MEASURES,
    Floats,
    Joints,
    Kernels,
    Measures,
    Plant,
    Scene,
    Shown,
    Start,
    Starts,
    Wanted,
)

STATE = ("x", "x_rate", "theta", "theta_rate", "theta2", "theta2_rate")  # SI units
X, X_RATE, THETA, THETA_RATE, THETA2, THETA2_RATE = range(len(STATE))
LAST_X = len(COMMON_MEASURES)

TRACK = 2.4  # m either way
MAX_ANGLE = math.radians(36)
MAX_FORCE = 10.0  # N
GRAVITY = 9.8  # m/s^2
CART_MASS = 1.0  # kg
LONG_POLE, SHORT_POLE = (0.1, 0.5), (0.01, 0.05)  # mass in kg, half-length in m
CART_FRICTION, HINGE_FRICTION = 0.0005, 2e-6  # with two poles only
TWO_POLE_PERIOD = 0.02  # s

_JOINTS = (
    Channel("x", "position", -TRACK, TRACK, title="Cart, m"),
    Channel("theta", ANGLE, -MAX_ANGLE, MAX_ANGLE, title="Pole, degrees", length=2 * LONG_POLE[1]),
    Channel(
        "theta2",
        ANGLE,
        -MAX_ANGLE,
        MAX_ANGLE,
        title="Short pole, degrees",
        length=2 * SHORT_POLE[1],
    ),
)
_MOTOR = Channel("force", FORCE, -MAX_FORCE, MAX_FORCE, title="Force, N")
_START = np.dtype([("state", "f4", len(STATE))])
_TO_SI = (1, 1, math.radians(1), math.radians(1))

State = tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]
Tilt = tuple[float, float, float, float]  # m, m/s, degrees, degrees/s


class CartOptions(Options):
    """The keys of either cart."""

    SECTION = "cartpole"

    spread: Share = option(
        0.9, "Range of random starts, as a share of 2.4 m, 1.5 m/s, 36° and 86°/s.", RANDOM_STARTS
    )
    draw: Literal["even", "edges"] = option(
        "even",
        "Random starts are even over that range, or thicker at its ends (the arcsine law).",
        RANDOM_STARTS,
    )


class OnePoleOptions(CartOptions):
    """The benchmark with two poles has a period of its own."""

    period: float = option(0.02, "Seconds in one Euler step.", ge=0.0005, le=0.1)


class Carts(NamedTuple):
    """A block of carts."""

    state: Rows  # [STATE]
    observation: Rows  # [x, and each pole's angle]
    scales: Rows  # none
    command: Rows  # [force]
    period: float  # s
    joints: int  # the cart and its poles


@inlined
def place(carts: Carts, lane: int, start: Start) -> None:
    """Put a lane's cart in a state."""
    for field in range(len(STATE)):
        carts.state[field, lane] = start.state[field]


@inlined
def sense(carts: Carts, step: int) -> None:
    """Observe the positions, which are every second field of the state."""
    for index in range(carts.joints):
        rows(carts.observation)[index] = rows(carts.state)[2 * index]


@inlined
def count(carts: Carts, measures: Rows, running: Lanes) -> Lanes:
    """Note where the cart is, and return where it is on its track and no pole has fallen."""
    state, kept = rows(carts.state), rows(measures)
    kept[LAST_X] = where(running, state[X], kept[LAST_X])
    balanced = (absolute(state[THETA]) <= MAX_ANGLE) & (absolute(state[THETA2]) <= MAX_ANGLE)
    return balanced & (absolute(state[X]) <= TRACK)


@inlined
def show(carts: Carts, out: Rows, wanted: Wanted) -> None:
    """Write the force, and then the state of the cart and of the poles that it has."""
    if wanted[0]:
        store_doubles(out[0], rows(carts.command)[0])
    for field in range(2 * carts.joints):
        if wanted[1 + field]:
            store_doubles(out[1 + field], rows(carts.state)[field])


@inlined
def move_one_pole(carts: Carts, step: int) -> None:
    """Apply the force for one Euler step."""
    state = rows(carts.state)
    push, mass, tilt, cos = _pole(LONG_POLE, 0.0, state[THETA], state[THETA_RATE])
    acceleration = (rows(carts.command)[0] + push) / (CART_MASS + mass)
    spin = _spin(LONG_POLE, tilt, cos, acceleration)
    state[X] = fma(state[X_RATE], carts.period, state[X])
    state[X_RATE] = fma(acceleration, carts.period, state[X_RATE])
    state[THETA] = fma(state[THETA_RATE], carts.period, state[THETA])
    state[THETA_RATE] = fma(spin, carts.period, state[THETA_RATE])


@inlined
def move_two_poles(carts: Carts, step: int) -> None:
    """Apply the force for two steps of the classical Runge-Kutta method."""
    state, force = rows(carts.state), rows(carts.command)[0]
    now = state[0], state[1], state[2], state[3], state[4], state[5]
    time = carts.period / 2
    for _ in range(2):
        probe = after = now
        for lead, weight in ((0.5, 1 / 6), (0.5, 1 / 3), (1.0, 1 / 3), (0.0, 1 / 6)):
            rates = _two_pole_rates(probe, force)
            probe, after = (
                _advanced(now, rates, lead * time),
                _advanced(after, rates, weight * time),
            )
        now = after
    for field in range(len(STATE)):
        state[field] = now[field]


@inlined
def _pole(
    pole: tuple[float, float], friction: float, angle: Lanes, rate: Lanes
) -> tuple[Lanes, ...]:
    """Return a pole's effective force and mass on the cart, its own tilting term and its cosine."""
    mass, half_length = pole
    sin, cos = sin_cos(clip(angle, -1.5, 1.5))  # a fallen pole's lane idles, and must stay finite
    tilt = fma(rate, friction / (mass * half_length), sin * -GRAVITY)
    push = fma(cos * (0.75 * mass), tilt, rate * rate * (mass * half_length) * sin)
    return push, fma(cos * cos, -0.75 * mass, mass), tilt, cos


@inlined
def _spin(pole: tuple[float, float], tilt: Lanes, cos: Lanes, acceleration: Lanes) -> Lanes:
    """Return a pole's angular acceleration."""
    return fma(acceleration, cos, tilt) * (-0.75 / pole[1])


@inlined
def _two_pole_rates(state: State, force: Lanes) -> State:
    _, speed, angle, rate, angle2, rate2 = state
    push, mass, tilt, cos = _pole(LONG_POLE, HINGE_FRICTION, angle, rate)
    push2, mass2, tilt2, cos2 = _pole(SHORT_POLE, HINGE_FRICTION, angle2, rate2)
    drag = where(speed > 0.0, CART_FRICTION, where(speed < 0.0, -CART_FRICTION, splat(0.0)))
    acceleration = (force - drag + (push + push2)) / (CART_MASS + mass + mass2)
    spin, spin2 = (
        _spin(LONG_POLE, tilt, cos, acceleration),
        _spin(SHORT_POLE, tilt2, cos2, acceleration),
    )
    return speed, acceleration, rate, spin, rate2, spin2


@inlined
def _advanced(state: State, rates: State, time: float) -> State:
    return (
        fma(rates[0], time, state[0]),
        fma(rates[1], time, state[1]),
        fma(rates[2], time, state[2]),
        fma(rates[3], time, state[3]),
        fma(rates[4], time, state[4]),
        fma(rates[5], time, state[5]),
    )


class CartPole(Plant):
    """Michel's cart, with one pole.

    Attributes:
        FIXED_STARTS: Taken in turn. These are the paper's Table 3.
        RANGES: Of random starts, at a ``spread`` of 1.
    """

    OPTIONS: ClassVar[tuple[type[Options], ...]] = (OnePoleOptions,)
    KERNELS = Kernels(place, sense, move_one_pole, count, show)
    MEASURES = (*COMMON_MEASURES, "x")
    NODE = "cartpole_sim"
    JOINTS: ClassVar[tuple[Channel, ...]] = _JOINTS[:2]

    NAME: ClassVar = "cart-pole"
    FIXED_STARTS: ClassVar[tuple[Tilt, ...]] = (
        (2.0, 0.0, 1.8, 0.0),
        (0.0, 0.0, 18.0, 0.0),
        (0.0, 0.0, -9.0, -21.5),
        (0.0, 0.0, -18.0, 0.0),
        (0.0, 0.0, 0.0, 43.0),
        (0.0, 0.0, 0.0, 0.0),
    )
    RANGES: ClassVar[Tilt] = (2.4, 1.5, 36.0, 86.0)

    def __init__(self, scene: Scene, options: CartOptions) -> None:
        self.period = options.period if isinstance(options, OnePoleOptions) else TWO_POLE_PERIOD
        self._options, self._names = options, STATE[: 2 * len(self.JOINTS)]
        self.ports = Ports(self.NAME, self.JOINTS, (_MOTOR,))
        self.view = tuple(map(Shown, (_MOTOR.name, *self._names)))

    def block(self) -> Carts:
        """Allocate a block."""
        joints = len(self.JOINTS)
        arrays = allocate(len(STATE)), allocate(joints), allocate(0, SCALE_FIELDS), allocate(1)
        return Carts(*arrays, self.period, joints)

    def starts(
        self, count: int, worlds: Sequence[int], seed: Sequence[int], *, fixed: bool
    ) -> Starts:
        """Take the fixed ones in turn, or draw within ``cartpole.spread``."""
        if fixed:
            return self.starts_at(self.FIXED_STARTS, count)
        spread = self._options.spread
        shares = np.random.default_rng(seed).uniform(-spread, spread, (count, 4))
        if self._options.draw == "edges" and spread:
            shares = spread * np.sin(shares / spread * (np.pi / 2))
        return self.starts_at(shares * self.RANGES, count)

    def starts_at(self, tilts: ArrayLike, count: int) -> Starts:
        """Return starts that take some tilts in turn. A second pole is upright and at rest."""
        starts = np.zeros(count, _START)
        starts["state"][:, :4] = np.resize(tilts, (count, 4)) * _TO_SI
        return starts

    def series(self, states: Floats, start: Start) -> dict[str, Floats]:
        """Give the state of the cart and its poles."""
        return dict(zip(self._names, states.T, strict=False))

    def start_values(self, start: Start) -> dict[str, Any]:
        """Give the same of a start."""
        return dict(zip(self._names, start["state"].tolist(), strict=False))

    def figures(self, measures: Measures) -> dict[str, Floats]:
        """Report the share of trials that were balanced to the end."""
        return {"balanced": measures["running"].mean(axis=1)}

    def joints(self, state: Sequence[float]) -> Joints:
        """Give the whole state, with the velocities that the controller is denied."""
        own = list(state[: len(self._names)])
        return Joints(list(self.ports.observations), own[X::2], own[X_RATE::2])


class CartWithTwoPoles(CartPole):
    """The field's benchmark."""

    OPTIONS = (CartOptions,)
    KERNELS = CartPole.KERNELS._replace(move=move_two_poles)
    JOINTS = _JOINTS

    NAME = "cart with two poles"
    FIXED_STARTS = ((0.0, 0.0, 4.0, 0.0),)
    RANGES = (2.16, 1.35, 3.6, 8.6)

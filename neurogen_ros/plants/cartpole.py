"""A cart with one pole or two, by Wieland's equations, of which only positions are observed.

One pole is Michel's system: no friction, explicit Euler. Two poles are the field's benchmark:
friction, and two Runge-Kutta steps for each action.
"""

import math
from typing import Any, NamedTuple

from neurogen_ros.compiled.arithmetic import clip, sin_cos
from neurogen_ros.compiled.cache import inlined
from neurogen_ros.compiled.lanes import Lanes, Rows, absolute, allocate, fma, rows, splat, where
from neurogen_ros.network.wiring import Ports

STATE = ("x", "x_rate", "theta", "theta_rate", "theta2", "theta2_rate")  # SI units
X, X_RATE, THETA, THETA_RATE, THETA2, THETA2_RATE = range(len(STATE))

TRACK = 2.4  # m either way
MAX_ANGLE = math.radians(36)
MAX_FORCE = 10.0  # N
GRAVITY = 9.8  # m/s^2
CART_MASS = 1.0  # kg
LONG_POLE, SHORT_POLE = (0.1, 0.5), (0.01, 0.05)  # mass in kg, half-length in m
CART_FRICTION, HINGE_FRICTION = 0.0005, 2e-6  # with two poles only
TWO_POLE_PERIOD = 0.02  # s

State = tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]


def ports(poles: int) -> Ports:
    """Return what the cart-pole offers to networks. The command is a force in newtons."""
    angles = dict.fromkeys(("theta", "theta2")[:poles], MAX_ANGLE)
    name = "cart-pole" if poles == 1 else "cart with two poles"
    return Ports(name, {"x": TRACK, **angles}, ("force",), (), MAX_FORCE, whole=False)


class Carts(NamedTuple):
    """A block of carts."""

    state: Rows  # [STATE]
    observation: Rows  # [x, and each pole's angle]
    command: Rows  # [force]
    period: float  # s


def make_carts(poles: int, period: float) -> Carts:
    """Allocate a block."""
    return Carts(allocate(len(STATE)), allocate(1 + poles), allocate(1), period)


@inlined
def place(carts: Carts, lane: int, start: Any) -> None:
    """Put a lane's cart in a state."""
    for field in range(len(STATE)):
        carts.state[field, lane] = start[field]


@inlined
def sense(carts: Carts, step: int) -> None:
    """Observe the positions, which are every second field of the state."""
    for index in range(len(carts.observation)):
        rows(carts.observation)[index] = rows(carts.state)[2 * index]


@inlined
def upright(carts: Carts) -> Lanes:
    """Return where the cart is on its track and no pole has fallen."""
    state = rows(carts.state)
    balanced = (absolute(state[THETA]) <= MAX_ANGLE) & (absolute(state[THETA2]) <= MAX_ANGLE)
    return balanced & (absolute(state[X]) <= TRACK)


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

"""What the emulated robot does with each request. It keeps no time and has no port."""

import numpy as np

from neurogen_ros.errors import say
from neurogen_ros.hardware import protocol
from neurogen_ros.hardware.protocol import PULSE, SENSORS, SPEED_UNIT
from neurogen_ros.plants.base import Scene
from neurogen_ros.plants.khepera.options import KheperaOptions
from neurogen_ros.plants.khepera.plant import Khepera
from neurogen_ros.plants.khepera.single import SingleRobot
from neurogen_ros.plants.khepera.variation import VariationOptions
from neurogen_ros.settings.tools import Emulation

TICK = 0.01  # s: a speed unit is one pulse in this time
BANNER = b"ROM of minirobot KHEPERA, emulated by neurogen_ros\r\nSerial Communication Protocol\r\n"

_AMBIENT = 500  # in the dark
_POSITION_SPEED = 20
_ARGUMENTS = {
    "B": 0,
    "E": 0,
    "H": 0,
    "K": 0,
    "N": 0,
    "O": 0,
    "I": 1,
    "R": 1,
    "A": 3,
    "F": 3,
    "J": 4,
}
_ARGUMENTS |= dict.fromkeys("CDGLPW", 2)
_LATER_MODELS = {
    "khepera3": {"B": "b,2,10", "N": "n" + ",40" * 11 + ",123456"},
    "khepera4": {"B": "b,A,1", "N": "n" + ",40" * 12},
}


class Firmware:
    """A Khepera I or II in a world."""

    def __init__(self, settings: Emulation) -> None:
        protocol.check_profile(settings.robot)
        pace = {"period": TICK, "top_speed": protocol.MAX_SPEED * SPEED_UNIT}
        scene = Scene([settings.robot.model_copy(update=pace)], settings.world)
        khepera = Khepera(scene, KheperaOptions(), VariationOptions())
        say(khepera.remarks())
        self.robot = SingleRobot(khepera, settings.seed)
        self._later_model = _LATER_MODELS.get(settings.pose_as or "", {})
        self.reboot()

    def reboot(self) -> bytes:
        """Stop, zero the counters, and return the banner."""
        self._speeds, self._measured = np.zeros(2), np.zeros(2)
        self._zero = self.robot.travel / PULSE
        self._goal: list[int] | None = None
        return BANNER

    def tick(self) -> None:
        """Move for one TICK. The last speeds hold for ever, as on the robot."""
        if self._goal is not None:
            remaining = np.subtract(self._goal, self._counters())
            self._speeds = np.clip(remaining, -_POSITION_SPEED, _POSITION_SPEED).astype(float)
        self._measured = self.robot.step(self._speeds) / TICK / SPEED_UNIT

    def answer(self, request: bytes) -> bytes:
        """Carry out one line, without its ending, and return the reply."""
        letter, *words = request.decode("ascii", "replace").strip().split(",")
        if letter == "restart":
            return self.reboot()
        if letter in self._later_model:
            reply = self._later_model[letter]
        elif letter not in _ARGUMENTS:
            reply = "Command not found"
        else:
            try:
                reply = ",".join([letter.lower(), *map(str, self._carry_out(letter, words))])
            except ValueError:
                reply = "z,Protocol error"
        return reply.encode() + b"\r\n"

    def _counters(self) -> list[int]:
        return [protocol.wrapped(round(count)) for count in self.robot.travel / PULSE - self._zero]

    def _carry_out(self, letter: str, words: list[str]) -> list[int] | list[str]:
        arguments = [protocol.wrapped(int(word)) for word in words]
        if len(arguments) != _ARGUMENTS[letter]:
            raise ValueError
        match letter:
            case "B":
                return ["5.02", "5.01"]
            case "C":
                self._goal = arguments
            case "D" | "P":
                speeds = np.divide(arguments, 1 if letter == "D" else 2)  # PWM runs to 255
                self._speeds = np.clip(speeds, -protocol.MAX_SPEED, protocol.MAX_SPEED)
                self._goal = None
            case "E":
                return [round(speed) for speed in self._measured]
            case "G":
                self._zero = self.robot.travel / PULSE - arguments
            case "H":
                return self._counters()
            case "I" | "R":
                return [0]
            case "K":
                in_speed_mode = int(self._goal is None)
                return [n for speed in self._speeds for n in (int(speed == 0), in_speed_mode, 0)]
            case "N":
                return self.robot.proximity
            case "O":
                return [_AMBIENT] * SENSORS
        return []

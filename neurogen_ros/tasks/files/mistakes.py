"""Say in words why a task file cannot be compiled, and at which line."""

import dis
import os
import re
from collections.abc import Iterable
from types import CodeType

from neurogen_ros.errors import NeurogenError
from neurogen_ros.tasks.files.definition import TaskCode
from neurogen_ros.tasks.files.table import Layout, no_memory
from neurogen_ros.user_code import codes_within

_ALLOWED = "docs/tasks.md lists what reward and done may use"
_PLACE = re.compile(r'File "(.+?)", line (\d+)|(?: at | from )(.+?\.py) \((\d+)\)')
_WITH = "LOAD_SPECIAL" if "LOAD_SPECIAL" in dis.opmap else "BEFORE_WITH"  # its opcode


def explained(
    error: Exception, code: TaskCode, layout: Layout, compiled: Iterable[CodeType]
) -> NeurogenError:
    """Turn what numba raised into one line. ``compiled`` is the user's code that it was given."""
    text = re.sub(r"\x1b\[[\d;]+m", "", str(error))
    name, cause = _cause(error, text, layout)
    place = _place_in(text, code) or _place_of(name, compiled)
    if place is None and "iadd(float64" in text:
        return code.fault("reward", "reward must return one number")
    if place is None:
        return code.fault("reward", f"{cause or 'this cannot be compiled'}; {_ALLOWED}")
    path, number = place
    if cause is None:
        [source] = {own.text for own in code.sources.values() if own.path == path}
        line = source.split("\n")[number - 1].strip()
        cause = f"`{line:.80}` cannot be compiled; {_ALLOWED}"
    return NeurogenError(f"{path}:{number}: {cause}")


def _cause(error: Exception, text: str, layout: Layout) -> tuple[str | None, str | None]:
    """Return the name or the opcode that is at fault, and the cause, as far as they are known."""
    if isinstance(error, KeyError):
        return str(error.args[0]), no_memory(str(error.args[0]), layout.memory)
    if found := re.search(r"Unknown attribute '(\w+)' of type robot\(", text):
        known = [own.name for own in layout.shown]
        return found[1], f"robot has no {found[1]}; it has {', '.join(known)}"
    if found := re.search(r"lowering robot\(.*\)\.(\w+) =", text):
        return found[1], f"robot.{found[1]} cannot be changed; keep your own numbers in MEMORY"
    if found := re.search(r"name '(\w+)' is not defined", text):
        return found[1], f"{found[1]} is not defined"
    if found := re.search(r"module '([\w.]+)' has no attribute '(\w+)'", text):
        return found[2], f"{found[1]} has no {found[2]}"
    if found := re.search(r"Untyped global name '(\w+)'", text):
        return found[1], f"{found[1]} cannot be compiled; {_ALLOWED}"
    if "STORE_GLOBAL" in text:
        return "STORE_GLOBAL", "a global cannot be changed; keep the number in MEMORY"
    if "tuple index out of range" in text:
        return None, "an index is out of range"
    if found := re.search(r'Cannot bind .* due to "TypeError: (.+)"', text):
        return None, f"a call does not fit its function: {found[1]}"
    if found := re.search(r"Cannot unify .* for '(\w+)", text):
        return None, f"{found[1]} is given values of different kinds"
    return _WITH if "'with " in text else None, None


def _place_in(text: str, code: TaskCode) -> tuple[str, int] | None:
    """Return the innermost place of numba's trace that is the user's."""
    own = {os.path.abspath(source.path): source.path for source in code.sources.values()}
    for quoted, first, bare, second in _PLACE.findall(text):
        if path := own.get(os.path.abspath(quoted or bare)):
            return path, int(first or second)
    return None


def _place_of(name: str | None, compiled: Iterable[CodeType]) -> tuple[str, int] | None:
    """Return the first place at which a name is set, or else used."""
    uses = [
        (not step.opname.startswith("STORE"), own.co_filename, step.positions.lineno)
        for code in compiled
        for own in codes_within(code)
        for step in dis.get_instructions(own)
        if name and name in (step.argval, step.opname) and step.positions and step.positions.lineno
    ]
    return min(uses)[1:] if uses else None

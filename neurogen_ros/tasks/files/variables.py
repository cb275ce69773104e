"""Follow the variables of a user's functions, through their source."""

import ast
from types import CodeType

from neurogen_ros.errors import NeurogenError
from neurogen_ros.tasks.files.definition import TaskCode
from neurogen_ros.tasks.files.importing import Source


def refuse_unset_variables(source: Source, code: CodeType) -> None:
    """Raise a NeurogenError for one that may be read before it is set, which numba takes for 0.

    Each loop is taken to run at least once.
    """
    function = _definition(source, code)
    if function is None:
        return
    # The code's variables include those of its comprehensions.
    local = {*code.co_varnames, *code.co_cellvars} & _stored(function)

    def after(node: ast.AST, known: set[str]) -> set[str]:
        stored = _stored(node)
        unset = local - known - (set() if isinstance(node, ast.AugAssign) else stored)
        if used := [name for name in _names(node) if name.id in unset]:
            problem = f"{used[0].id} is not always set by now; give it a value first"
            raise NeurogenError(f"{source.path}:{used[0].lineno}: {problem}")
        return known | stored

    def through(statements: list[ast.stmt], known: set[str]) -> set[str]:
        for statement in statements:
            match statement:
                case ast.If(test, body, otherwise):
                    known = after(test, known)
                    known = through(body, known) & through(otherwise, known)
                case ast.While(ast.Constant(), body):
                    known = through(body, known) | _stored(statement)
                case ast.While(test, body, otherwise):
                    known = through(otherwise, through(body, after(test, known)))
                case ast.For(target, values, body, otherwise):
                    known = through(otherwise, through(body, after(target, after(values, known))))
                case ast.Return() | ast.Raise() | ast.Break() | ast.Continue():
                    return after(statement, known) | local
                case ast.FunctionDef(name):
                    known = known | {name}
                case ast.Import(aliases) | ast.ImportFrom(names=aliases):
                    known = known | {alias.asname or alias.name for alias in aliases}
                case _:
                    known = after(statement, known)
        return known

    arguments = set(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
    starred = {own.arg for own in (function.args.vararg, function.args.kwarg) if own}
    through(function.body, arguments | starred)


def robot_attributes(task: TaskCode, known: set[str]) -> set[str]:
    """Return those that ``reward`` and ``done`` may read: all, if ``robot`` has any other use."""
    sources, read = {source.path: source for source in task.sources.values()}, set()
    for name in task.functions.keys() & {"reward", "done"}:
        code = task.functions[name].__code__
        function = _definition(sources[code.co_filename], code)
        if function is None or not code.co_argcount:
            return known
        nodes, robot = list(ast.walk(function)), code.co_varnames[0]
        dotted = {node.value: node.attr for node in nodes if isinstance(node, ast.Attribute)}
        uses = [node for node in nodes if isinstance(node, ast.Name) and node.id == robot]
        if not all(dotted.get(use) in known for use in uses):
            return known
        read |= {dotted[use] for use in uses}
    return read


def _definition(source: Source, code: CodeType) -> ast.FunctionDef | None:
    """Return the ``def`` of a function. A lambda has none."""
    for node in ast.walk(ast.parse(source.text)):
        if isinstance(node, ast.FunctionDef):
            first_line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            if (node.name, first_line) == (code.co_name, code.co_firstlineno):
                return node
    return None


def _names(node: ast.AST) -> list[ast.Name]:
    """Return the uses of the function's variables, which are not a comprehension's or lambda's."""
    match node:
        case ast.Name():
            return [node]
        case ast.Lambda(arguments):
            inner = {own.arg for own in ast.walk(arguments) if isinstance(own, ast.arg)}
        case _:
            loops = getattr(node, "generators", ())
            inner = {name.id for loop in loops for name in _names(loop.target)}
    names = (name for child in ast.iter_child_nodes(node) for name in _names(child))
    return [name for name in names if name.id not in inner]


def _stored(node: ast.AST) -> set[str]:
    captured = {own.name for own in ast.walk(node) if isinstance(own, ast.MatchAs) and own.name}
    return captured | {name.id for name in _names(node) if isinstance(name.ctx, ast.Store)}

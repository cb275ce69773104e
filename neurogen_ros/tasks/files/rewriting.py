"""Rewrite a user's functions so that, once compiled, they mean what they do in Python.

numba lacks generator expressions, cannot loop over ``(1, 0.5)``, takes ``2 ** -1`` for 0, and
reads an unset variable as 0. Nor can a compiled loop be interrupted.
"""

import ast
import itertools
from types import CodeType

from neurogen_ros.errors import NeurogenError
from neurogen_ros.tasks.files.importing import Source
from neurogen_ros.user_code import codes_within

MUST_STOP, ENDLESS = "_must_stop", "_EndlessLoop"  # what rewritten code needs among its globals

# For each function of a generator: the result at first, and what each value does to it.
_FOLDS = {
    "sum": ("0", "_result += _value"),
    "min": ("1e999", "_result = min(_result, _value)"),
    "max": ("-1e999", "_result = max(_result, _value)"),
    "any": ("False", "if _value: _result = True; break"),
    "all": ("True", "if not _value: _result = False; break"),
}
_NOT_THE_USERS = ("<genexpr>", "<listcomp>", "_fold_")


def rewritten(source: Source) -> dict[CodeType, CodeType]:
    """Return the code to compile in place of each function of a module."""
    tree = ast.parse(source.text)
    _Rewriter(source.path).visit(tree)
    plain, changed = (
        [
            code
            for code in codes_within(compile(module, source.path, "exec", dont_inherit=True))
            if not code.co_name.startswith(_NOT_THE_USERS)
        ]
        for module in (ast.parse(source.text), ast.fix_missing_locations(tree))
    )
    return dict(zip(plain, changed, strict=True))


def refuse_unset_variables(source: Source, code: CodeType) -> None:
    """Raise a NeurogenError if a function could read a variable before it has set it."""
    arguments = code.co_argcount + code.co_kwonlyargcount
    local = {*code.co_varnames, *code.co_cellvars}

    def after(node: ast.AST, known: set[str]) -> set[str]:
        names = [name for name in ast.walk(node) if isinstance(name, ast.Name)]
        stored = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        unset = local - known - (set() if isinstance(node, ast.AugAssign) else stored)
        if used := [name for name in names if name.id in unset]:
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
                    known = through(body, known)
                case ast.While(test, body):
                    through(body, known := after(test, known))
                case ast.For(target, values, body):
                    through(body, after(target, known := after(values, known)))
                case ast.Return() | ast.Raise() | ast.Break() | ast.Continue():
                    return after(statement, known) | local
                case ast.FunctionDef(name):
                    known = known | {name}
                case ast.Import(aliases) | ast.ImportFrom(names=aliases):
                    known = known | {alias.asname or alias.name for alias in aliases}
                case _:
                    known = after(statement, known)
        return known

    for node in ast.walk(ast.parse(source.text)):
        if isinstance(node, ast.FunctionDef):
            first_line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            if (node.name, first_line) == (code.co_name, code.co_firstlineno):
                through(node.body, set(code.co_varnames[:arguments]))


class _Rewriter(ast.NodeTransformer):
    def __init__(self, path: str) -> None:
        self._path, self._numbers = path, itertools.count()
        self._before: list[ast.stmt] | None = None  # to go before the statement being visited

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        if not isinstance(node, ast.stmt):
            return super().visit(node)
        outer, self._before = self._before, []
        statement = super().visit(node)
        before, self._before = self._before, outer
        return [*before, statement]

    def visit_For(self, node: ast.For | ast.While) -> ast.AST:
        self.generic_visit(node)
        turns = f"_turns_{next(self._numbers)}"
        stop = f"if {MUST_STOP}({turns}): raise {ENDLESS}({self._path!r}, {node.lineno})"
        node.body[:0] = _statements(f"{turns} += 1\n{stop}", node)
        assert self._before is not None
        self._before += _statements(f"{turns} = 0", node)
        return node

    visit_While = visit_For

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """Turn ``sum(... for ...)`` and its like into a call of an inner function with a loop."""
        match node:
            case ast.Call(
                ast.Name(name), [ast.GeneratorExp(value, [loop]) | ast.ListComp(value, [loop])], []
            ) if name in _FOLDS and self._before is not None and not _has_lambda(node):
                first, step = _FOLDS[name]
                condition = " and ".join(f"({ast.unparse(test)})" for test in loop.ifs) or "True"
                fold = f"_fold_{next(self._numbers)}"
                text = (
                    f"def {fold}():\n _result = {first}\n"
                    f" for {ast.unparse(loop.target)} in ({ast.unparse(loop.iter)}):\n"
                    f"  if {condition}:\n   _value = ({ast.unparse(value)})\n   {step}\n"
                    " return _result"
                )
                definition = self.visit(_statements(text, node)[0])
                assert isinstance(definition, list)
                self._before += definition
                return _statements(f"{fold}()", node)[0].value  # type: ignore[attr-defined]
        return self.generic_visit(node)

    def visit_Lambda(self, node: ast.AST) -> ast.AST:
        """Nothing can be moved out of a scope that is within an expression."""
        outer, self._before = self._before, None
        self.generic_visit(node)
        self._before = outer
        return node

    visit_ListComp = visit_GeneratorExp = visit_SetComp = visit_DictComp = visit_Lambda

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Pow) and not isinstance(node.right, ast.Constant):
            node.left = ast.BinOp(node.left, ast.Mult(), ast.Constant(1.0))
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        if isinstance(node.targets[0], ast.Tuple) and isinstance(node.value, ast.Tuple):
            self.generic_visit(node.value)  # it is unpacked, so its numbers may differ in kind
            return node
        return self.generic_visit(node)

    def visit_Tuple(self, node: ast.Tuple) -> ast.AST:
        inside = [own for own in ast.walk(node) if isinstance(own, ast.expr)]
        if all(isinstance(own, ast.Tuple | ast.UnaryOp | ast.Constant) for own in inside):
            constants = [own for own in inside if isinstance(own, ast.Constant)]
            if {type(own.value) for own in constants} == {int, float}:
                for own in constants:
                    own.value = float(own.value)  # type: ignore[arg-type]
        return self.generic_visit(node)


def _has_lambda(node: ast.AST) -> bool:
    return any(isinstance(own, ast.Lambda) for own in ast.walk(node))


def _statements(text: str, origin: ast.stmt | ast.expr) -> list[ast.stmt]:
    """Parse some statements, which count as being on the line of their origin."""
    statements = ast.parse(text).body
    for node in (node for statement in statements for node in ast.walk(statement)):
        ast.copy_location(node, origin)
    return statements

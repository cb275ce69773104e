"""Rewrite a user's functions so that, once compiled, they mean what they do in Python.

numba lacks generator expressions, cannot loop over ``(1, 0.5)``, and takes ``2 ** -1`` for 0. Nor
can a compiled loop be interrupted. The names that this brings in are those of ``standard.HELPERS``.
"""

import ast
import itertools
from types import CodeType

from neurogen_ros.tasks.files.importing import Source
from neurogen_ros.user_code import codes_within

LOOP_TESTS = ("_must_stop", "_goes_on")

# For each function of a generator: what comes before its loop, in it, and after it.
_NONE_YET = "_result, _none = {zero}, True"
_EXTREME = "if _none or _value {} _result: _result, _none = _value, False"
_FOLDS = {
    "sum": ("_result = {start}", "_result += _value", "return _result"),
    "min": (_NONE_YET, _EXTREME.format("<"), "if _none: {empty}\n return _result"),
    "max": (_NONE_YET, _EXTREME.format(">"), "if _none: {empty}\n return _result"),
    "any": ("pass", "if _value: return True", "return False"),
    "all": ("pass", "if not _value: return False", "return True"),
}
_ITERATING = ("zip", "enumerate", "sum", "min", "max", "sorted", "list")
_REPLACED = {"pow": "_power", "float": "_float"}
_NOT_THE_USERS = ("<genexpr>", "<listcomp>", "_fold_")


def rewritten(source: Source) -> dict[CodeType, CodeType]:
    """Return the code to compile in place of each function of a module."""
    plain, tree = ast.parse(source.text), ast.parse(source.text)
    _Rewriter(source.path, _bound_names(tree)).visit(tree)
    before, after = (
        [
            code
            for code in codes_within(compile(module, source.path, "exec", dont_inherit=True))
            if not code.co_name.startswith(_NOT_THE_USERS)
        ]
        for module in (plain, ast.fix_missing_locations(tree))
    )
    return dict(zip(before, after, strict=True))


class _Rewriter(ast.NodeTransformer):
    def __init__(self, path: str, bound: set[str]) -> None:
        self._path, self._bound, self._numbers = path, bound, itertools.count()
        self._before: list[ast.stmt] | None = None  # to go before the statement being visited

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        if not isinstance(node, ast.stmt):
            return super().visit(node)
        outer, self._before = self._before, []
        statement = super().visit(node)
        before, self._before = self._before, outer
        return [*before, statement]

    def visit_For(self, node: ast.For) -> ast.AST:
        self.visit_While(node)
        node.iter = _call("_uniform", node.iter)
        return node

    def visit_While(self, node: ast.For | ast.While) -> ast.AST:
        self.generic_visit(node)
        turns = f"_turns_{next(self._numbers)}"
        stop = f"if _must_stop({turns}): raise _EndlessLoop({self._path!r}, {node.lineno})"
        node.body[:0] = _statements(f"{turns} += 1\n{stop}", node)
        assert self._before is not None
        self._before += _statements(f"{turns} = 0", node)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = _call("_uniform", node.iter)
        node.ifs.insert(0, _call("_goes_on"))
        return node

    def visit_Lambda(self, node: ast.AST) -> ast.AST:
        """Nothing can be moved out of a scope that is within an expression."""
        outer, self._before = self._before, None
        self.generic_visit(node)
        self._before = outer
        return node

    visit_ListComp = visit_GeneratorExp = visit_SetComp = visit_DictComp = visit_Lambda

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = node.func.id if isinstance(node.func, ast.Name) else ""
        name = "" if name in self._bound else name
        if name in _FOLDS and (folded := self._folded(name, node)):
            return folded
        self.generic_visit(node)
        if name in _REPLACED:
            node.func = ast.Name(_REPLACED[name], ast.Load())
        elif name in _ITERATING:
            node.args = [
                a if isinstance(a, ast.Starred) else _call("_uniform", a) for a in node.args
            ]
        elif name == "print":  # numba cannot format a float
            node.args, node.keywords = [part for own in node.args for part in _pieces(own)], []
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        varies = any(isinstance(own, ast.Name) for own in ast.walk(node.slice))
        if varies and isinstance(node.ctx, ast.Load):
            node.value = _call("_uniform", node.value)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.op, ast.Pow) or isinstance(node.right, ast.Constant):
            return node
        if any(isinstance(own, ast.USub) for own in ast.walk(node.right)):
            node.left = _call("_float", node.left)
        return ast.copy_location(_call("_power", node.left, node.right), node)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        if not isinstance(node.op, ast.Pow):
            return self.generic_visit(node)
        target = ast.unparse(node.target)
        [plain] = _statements(f"{target} = {target} ** ({ast.unparse(node.value)})", node)
        return self.generic_visit(plain)

    def _folded(self, name: str, call: ast.Call) -> ast.expr | None:
        """Turn ``sum(... for ...)`` and its like into a call of an inner function with a loop."""
        has_lambda = any(isinstance(own, ast.Lambda) for own in ast.walk(call))
        if self._before is None or has_lambda or not call.args:
            return None
        values, *more = [*call.args, *(keyword.value for keyword in call.keywords)]
        keywords = [keyword.arg for keyword in call.keywords]
        if len(more) > 1 or (more and name != "sum" and keywords != ["default"]):
            return None
        if isinstance(values, ast.GeneratorExp | ast.ListComp):
            heads = [
                head
                for loop in values.generators
                for head in (
                    f"for {ast.unparse(loop.target)} in ({ast.unparse(loop.iter)}):",
                    *(f"if ({ast.unparse(test)}):" for test in loop.ifs),
                )
            ]
            value, zero = ast.unparse(values.elt), _zero_like(values.elt)
        elif name in ("any", "all") or more:
            heads, value, zero = [f"for _item in ({ast.unparse(values)}):"], "_item", "0"
        else:
            return None
        given = f"({ast.unparse(more[0])})" if more else ""
        blanks = {
            "zero": zero,
            "start": given or "0",
            "empty": f"return {given}" if given else "raise ValueError",
        }
        first, step, last = (text.format(**blanks) for text in _FOLDS[name])
        fold, inner = f"_fold_{next(self._numbers)}", " " * (len(heads) + 1)
        lines = [f"def {fold}():", f" {first}", *(" " * n + h for n, h in enumerate(heads, 1))]
        lines += [f"{inner}_value = ({value})", f"{inner}{step}", f" {last}"]
        definition = self.visit(_statements("\n".join(lines), call)[0])
        assert isinstance(definition, list)
        self._before += definition
        return ast.copy_location(_call(fold), call)


def _bound_names(tree: ast.AST) -> set[str]:
    """Return every name that a module gives a meaning of its own, anywhere."""
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.arg(name):
                names.add(name)
            case ast.alias(name, other):
                names.add(other or name)
    return names


def _zero_like(value: ast.expr) -> str:
    """Spell a first value that numba can keep in one variable with the real ones."""
    if isinstance(value, ast.Tuple):
        return f"({''.join(f'{_zero_like(own)}, ' for own in value.elts)})"
    return "0"


def _pieces(node: ast.expr) -> list[ast.expr]:
    if not isinstance(node, ast.JoinedStr):
        return [node]
    return [own.value if isinstance(own, ast.FormattedValue) else own for own in node.values]


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    call = ast.Call(ast.Name(name, ast.Load()), list(arguments), [])
    return ast.copy_location(call, arguments[0]) if arguments else call


def _statements(text: str, origin: ast.stmt | ast.expr) -> list[ast.stmt]:
    """Parse some statements, which count as being on the line of their origin."""
    statements = ast.parse(text).body
    for node in (node for statement in statements for node in ast.walk(statement)):
        ast.copy_location(node, origin)
    return statements

"""Translate a user's search into a compiled loop on a quadratic, or say why that cannot be done."""

import ast
import inspect
import math
import re
import textwrap
import warnings
from collections import namedtuple
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.extending import overload, overload_method

from ridgelab.numerics.descent import counted, directed
from ridgelab.numerics.descent.counted import Broken, Counted
from ridgelab.numerics.descent.directed import Work
from ridgelab.numerics.descent.quadratic import Quadratic
from ridgelab.numerics.descent.run import Run
from ridgelab.numerics.rows import Array

MOST_TURNS = 10_000_000
"""No timer can interrupt compiled code, so its `while` loops end after so many turns an epoch."""

TURNS = "turns_taken"


class Untranslatable(Exception):
    """The message says why, and goes on from the search's name."""


class Offered(NamedTuple):
    """The line as a compiled plug-in sees it."""

    rate: float
    gradient: Array
    direction: Array
    hidden: tuple[Counted, Array, float, float]
    """The counted line, the run's vectors, J at the minimum, and L."""


def _offer(name: str, function: Callable[..., float]) -> None:
    """Make a function a method of the line."""

    def typed(line: Any, *_: Any) -> Callable[..., float] | None:
        return function if getattr(line, "instance_class", None) is Offered else None

    typed.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    overload_method(types.BaseNamedTuple, name, jit_options={"_nrt": False, "forceinline": True})(
        typed
    )


def _decrease(line, t):  # type: ignore[no-untyped-def]
    return counted.decrease(line.hidden[0], t * 1.0)


def _slope(line, t):  # type: ignore[no-untyped-def]
    return counted.slope(line.hidden[0], t * 1.0)


def _curvature(line):  # type: ignore[no-untyped-def]
    line.hidden[0].book[counted.PRODUCTS] += 1
    return line.hidden[0].bend


def _gap(line):  # type: ignore[no-untyped-def]
    line.hidden[0].book[counted.ASKS_VALUE] = 1
    total = 0.0
    for i in range(len(line.gradient)):
        total += line.gradient[i] * line.hidden[1][directed.POINT, i]
    return total / 2


def _value(line):  # type: ignore[no-untyped-def]
    return line.hidden[2] + line.gap()


def _minimum(line):  # type: ignore[no-untyped-def]
    return line.hidden[2]


def _lipschitz(line):  # type: ignore[no-untyped-def]
    line.hidden[0].book[counted.ASKS_LIPSCHITZ] = 1
    return line.hidden[3]


for _function in (_decrease, _slope, _curvature, _gap, _value, _minimum, _lipschitz):
    _offer(_function.__name__.removeprefix("_"), _function)


@dataclass(frozen=True)
class Translated:
    """A search's class, as a compiled loop and a tuple of its numbers."""

    drive: Callable[..., None]
    numbers: Any

    @classmethod
    def of(cls, search: Any, objective: Quadratic, work: Work) -> "Translated":
        """Compile the class of a search, for runs like one that has not begun."""
        names = _numbers_of(search)
        numbers = namedtuple("Search", [*names, TURNS])  # type: ignore[misc]
        reason = ""
        # Counting references costs as much as an epoch, but a search that makes arrays needs it.
        for allocates in (False, True):
            compile_ = numba.njit(nogil=True, forceinline=not allocates, _nrt=allocates)
            step = _methods(type(search), compile_)["step"]
            # Code that counts references must not take arrays from code that does not.
            line_of = compile_(directed.line_of.py_func)  # type: ignore[attr-defined]
            found = cls(compile_(_driver(step, line_of)), numbers)
            try:
                with warnings.catch_warnings(action="ignore"):
                    arguments = found._arguments(search, objective, work)
                    found.drive.compile(tuple(map(numba.typeof, arguments)))  # type: ignore[attr-defined]
                return found
            except Exception as error:  # Numba raises many unrelated types
                reason = _reason(error)
        raise Untranslatable(f"uses what Numba cannot compile ({reason})")

    def run(self, search: Any, objective: Quadratic, work: Work) -> Run:
        """Run a search to its end. Whatever it raises, Python can repeat with a better message."""
        return directed.run(work, lambda: self.drive(*self._arguments(search, objective, work)))

    def _arguments(self, search: Any, objective: Quadratic, work: Work) -> tuple[Any, ...]:
        own = [getattr(search, name) for name in self.numbers._fields[:-1]]
        vectors = work.vectors.view()
        vectors.flags.writeable = False
        known = float(objective.minimum), objective.spectrum.lipschitz
        return self.numbers(*own, np.zeros(1, np.int64)), work, vectors, *known


def _driver(step: Callable[..., Any], line_of: Callable[[Work], Counted]) -> Callable[..., None]:
    def drive(search: Any, work: Work, vectors: Array, minimum: float, lipschitz: float) -> None:
        state = None
        while directed.begin(work):
            line = line_of(work)
            hidden = line, vectors, minimum, lipschitz
            gradient = vectors[directed.GRADIENT, : work.components]
            offered = Offered(line.rate, gradient, vectors[directed.WAY, : work.components], hidden)
            search.turns_taken[0] = 0
            answer, state = step(search, offered, state)
            if not directed.finish(work, line, _checked(answer)):
                return

    return drive


@numba.njit(_nrt=False)
def _checked(t: float | None) -> float:
    if t is None:
        return 0.0
    if not 0 < t < math.inf:
        raise Broken
    return t * 1.0


@numba.njit(_nrt=False)
def _turn(search: Any) -> None:
    search.turns_taken[0] += 1
    if search.turns_taken[0] > MOST_TURNS:
        raise Broken


def _given(value: Any) -> Any:
    """Stand for a value that may be None where its truth is tested, which Numba cannot do."""


@overload(_given, jit_options={"_nrt": False, "forceinline": True})
def _zero_for_none(value):  # type: ignore[no-untyped-def]
    if isinstance(value, types.NoneType):
        return lambda value: 0.0
    if isinstance(value, types.Optional):
        return lambda value: 0.0 if value is None else value + 0.0
    return lambda value: value


def _tested(node: ast.expr) -> ast.expr:
    is_name = isinstance(node, ast.Name)
    return ast.Call(ast.Name("_given", ast.Load()), [node], []) if is_name else node


def _numbers_of(search: Any) -> list[str]:
    """Name the attributes that are numbers. Compiling fails if the search reads any other."""
    public = (name for name in dir(search) if not name.startswith("_"))
    return [name for name in public if isinstance(getattr(search, name), int | float | np.number)]


def _methods(kind: type, compile_: Callable[..., Any]) -> dict[str, Any]:
    """Compile each method as a function, whose `self` is a tuple of numbers."""
    methods = {
        name: method
        for name, method in inspect.getmembers(kind, inspect.isfunction)
        if not name.startswith("__")
    }
    compiled: dict[str, Any] = {}
    scopes = []
    for name, method in methods.items():
        try:
            tree = ast.parse(textwrap.dedent(inspect.getsource(method)))
        except (OSError, SyntaxError):
            raise Untranslatable(f"has no plain source for {name}") from None
        (function,) = tree.body
        if not isinstance(function, ast.FunctionDef) or function.decorator_list:
            raise Untranslatable(f"has no plain function {name}")
        if not function.args.args:
            continue
        rewritten = _Rewriting(function.args.args[0].arg, set(methods)).visit(tree)
        scope = method.__globals__ | {"_turn": _turn, "_given": _given}
        exec(compile(ast.fix_missing_locations(rewritten), "<plug-in>", "exec"), scope)
        compiled[name] = compile_(scope[function.name])
        scopes.append(scope)
    if "step" not in compiled:
        raise Untranslatable("has no plain function step")
    for scope in scopes:
        scope |= {f"_method_{name}": function for name, function in compiled.items()}
    return compiled


class _Rewriting(ast.NodeTransformer):
    """Count the turns of loops, call methods as functions, and let None be false."""

    def __init__(self, own: str, methods: set[str]) -> None:
        self.own = own
        self.methods = methods

    def visit_While(self, node: ast.While) -> ast.While:
        self.generic_visit(node)
        if not node.orelse:
            leave = ast.If(ast.UnaryOp(ast.Not(), node.test), [ast.Break()], [])
            node = ast.While(ast.Constant(True), [*_assigning_first(leave), *node.body], [])
        node.body.insert(0, ast.parse(f"_turn({self.own})").body[0])
        return node

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        self.generic_visit(node)
        node.test = _tested(node.test)
        return _assigning_first(node)

    def visit_IfExp(self, node: ast.IfExp) -> ast.IfExp:
        self.generic_visit(node)
        node.test = _tested(node.test)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.BoolOp:
        self.generic_visit(node)
        if isinstance(node.op, ast.Or):
            node.values[:-1] = map(_tested, node.values[:-1])
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.UnaryOp:
        self.generic_visit(node)
        if isinstance(node.op, ast.Not):
            node.operand = _tested(node.operand)
        return node

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        called = node.func
        if (
            isinstance(called, ast.Attribute)
            and self._is_own(called)
            and called.attr in self.methods
        ):
            node.func = ast.Name(f"_method_{called.attr}", ast.Load())
            node.args.insert(0, called.value)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if self._is_own(node) and isinstance(node.ctx, ast.Store):
            raise Untranslatable(f"changes {self.own}.{node.attr}, which belongs in its state")
        return self.generic_visit(node)

    def _is_own(self, node: ast.Attribute) -> bool:
        return isinstance(node.value, ast.Name) and node.value.id == self.own


class _Hoisting(ast.NodeTransformer):
    """Take each := out of an expression, except where it may be skipped."""

    def __init__(self) -> None:
        self.assignments: list[ast.stmt] = []

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.BoolOp | ast.IfExp | ast.Lambda | ast.comprehension):
            return node
        self.generic_visit(node)
        if not isinstance(node, ast.NamedExpr):
            return node
        self.assignments.append(ast.Assign([node.target], node.value))
        return ast.Name(node.target.id, ast.Load())


def _assigning_first(statement: ast.If) -> list[ast.stmt]:
    """Numba loses track of a name that a test assigns, so the assignment goes before it."""
    hoisting = _Hoisting()
    statement.test = hoisting.visit(statement.test)
    return [*hoisting.assignments, statement]


def _reason(error: Exception) -> str:
    """Return the first line of Numba's message that says something."""
    lines = re.sub(r"\x1b\[[\d;]*m", "", str(error)).splitlines()
    telling = (line for line in lines if line.strip() and not line.startswith("Failed in"))
    return next(telling, type(error).__name__).strip()[:120]

"""The directions of descent.

Each is written once. Python runs it on any objective, and Numba compiles the same methods for a
quadratic. So a direction is a named tuple that works in place, with the four functions below.
"""

from typing import NamedTuple, Self

import numpy as np

from ridgelab.numerics.jit import compiled_as
from ridgelab.numerics.rows import Array


def dot(one: Array, other: Array) -> float:
    """Return the inner product of two vectors."""
    return float(one @ other)


def assign(vector: Array, factor: float, source: Array) -> None:
    """Set a vector to a multiple of another."""
    np.multiply(source, factor, out=vector)


def add(vector: Array, factor: float, source: Array) -> None:
    """Add a multiple of another vector."""
    vector += factor * source


def scale(vector: Array, factor: float) -> None:
    """Multiply a vector by a number."""
    vector *= factor


@compiled_as(dot, fastmath={"reassoc"})
def _dot(one: Array, other: Array) -> float:
    total = 0.0
    for i in range(len(one)):
        total += one[i] * other[i]
    return total


@compiled_as(assign)
def _assign(vector: Array, factor: float, source: Array) -> None:
    for i in range(len(vector)):
        vector[i] = factor * source[i]


@compiled_as(add)
def _add(vector: Array, factor: float, source: Array) -> None:
    for i in range(len(vector)):
        vector[i] += factor * source[i]


@compiled_as(scale)
def _scale(vector: Array, factor: float) -> None:
    for i in range(len(vector)):
        vector[i] *= factor


STEEPEST = "gradient"
"""The name of steepest descent."""


class DirectionState(NamedTuple):
    """What a direction knows and remembers in one run. Its arrays start as zeros."""

    momentum: float

    last: Array
    """A vector from the last epoch."""

    moves: Array
    changes: Array
    """Some earlier moves s, and the changes y that they made in ∇J, as rows."""

    products: Array
    shares: Array
    """For each of those, sᵀy and a number to work with."""

    counter: Array
    """One integer."""


class Direction(DirectionState):
    """Steepest descent, and the base of the others."""

    is_scaled = False
    """Whether a step of 1 is the natural one, as for Newton's method, and not a step of 1/L."""

    replaced = 0
    """How often −∇J was used for a user's direction that did not lead downhill."""

    @classmethod
    def of(cls, size: int, momentum: float = 0.0, memory: int = 1) -> Self:
        """Make the direction for one run on vectors of a size. It may keep `memory` moves."""
        memory = max(memory, 1)
        moves, changes = np.zeros((2, memory, size))
        products, shares = np.zeros((2, memory))
        counter = np.zeros(1, np.int64)
        return cls(float(momentum), np.zeros(size), moves, changes, products, shares, counter)

    def choose(self, gradient: Array, move: Array, direction: Array) -> None:
        """Turn the last epoch's `direction` into this one's. At first it is 0, as is the `move`."""
        assign(direction, -1.0, gradient)

    def look_ahead(self, point: Array, gradient: Array) -> bool:
        """Move a point on from where a step ended, to take the next gradient there, and say so."""
        return False

    def keep_downhill(self, gradient: Array, direction: Array) -> None:
        """Start again from the gradient, if a direction does not descend."""
        if not dot(direction, gradient) < 0:
            assign(direction, -1.0, gradient)


class Momentum(Direction):
    """Polyak's heavy ball: d = −g + `momentum`·d_previous."""

    def choose(self, gradient: Array, move: Array, direction: Array) -> None:
        scale(direction, self.momentum)
        add(direction, -1.0, gradient)
        self.keep_downhill(gradient, direction)


class Accelerated(Direction):
    """Nesterov's: take each gradient ahead of the last point, by k/(k + 3) of the last move.

    k starts again from 0 whenever that move leads uphill (O'Donoghue and Candès, 2015).
    """

    def look_ahead(self, point: Array, gradient: Array) -> bool:
        move = self.moves[0]
        assign(move, 1.0, point)
        add(move, -1.0, self.last)
        assign(self.last, 1.0, point)
        k = self.counter[0]  # which is 0 in the first epoch alone
        if k == 0 or dot(move, gradient) > 0:
            self.counter[0] = 1
            return False
        add(point, k / (k + 3), move)
        self.counter[0] = k + 1
        return True


class PolakRibiere(Direction):
    """Nonlinear conjugate gradient, with a momentum of gᵀ(g − g_previous)/‖g_previous‖², or 0."""

    def choose(self, gradient: Array, move: Array, direction: Array) -> None:
        change = self.changes[0]
        assign(change, 1.0, gradient)
        add(change, -1.0, self.last)
        squared = dot(self.last, self.last)
        assign(self.last, 1.0, gradient)
        scale(direction, max(dot(gradient, change) / squared, 0.0) if squared else 0.0)
        add(direction, -1.0, gradient)
        self.keep_downhill(gradient, direction)


class Lbfgs(Direction):
    """The two-loop recursion over the last moves (Nocedal and Wright, algorithm 7.4)."""

    is_scaled = True

    def choose(self, gradient: Array, move: Array, direction: Array) -> None:
        self.remember(gradient, move)
        memory = len(self.moves)
        held = self.counter[0]
        oldest = max(held - memory, 0)
        assign(direction, -1.0, gradient)
        for age in range(held - 1, oldest - 1, -1):
            slot = age % memory
            self.shares[slot] = dot(self.moves[slot], direction) / self.products[slot]
            add(direction, -self.shares[slot], self.changes[slot])
        if held:
            slot = (held - 1) % memory
            scale(direction, self.products[slot] / dot(self.changes[slot], self.changes[slot]))
        for age in range(oldest, held):
            slot = age % memory
            share = dot(self.changes[slot], direction) / self.products[slot]
            add(direction, self.shares[slot] - share, self.moves[slot])
        self.keep_downhill(gradient, direction)

    def remember(self, gradient: Array, move: Array) -> None:
        """Keep the last move in place of the oldest, if J curved upwards along it."""
        change = self.last
        scale(change, -1.0)
        add(change, 1.0, gradient)
        product = dot(move, change)
        if product > 0:
            slot = self.counter[0] % len(self.moves)
            assign(self.moves[slot], 1.0, move)
            assign(self.changes[slot], 1.0, change)
            self.products[slot] = product
            self.counter[0] += 1
        assign(self.last, 1.0, gradient)


DIRECTIONS: dict[str, type[Direction]] = {
    STEEPEST: Direction,
    "momentum": Momentum,
    "nesterov": Accelerated,
    "conjugate": PolakRibiere,
    "lbfgs": Lbfgs,
}
"""The directions that a config can name, and pair with any search."""

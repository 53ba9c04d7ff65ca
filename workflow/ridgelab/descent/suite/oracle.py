"""The oracle through which every method meets a problem. It counts the calls, and ends the run."""

import math
import time
from array import array

import numpy as np
from numpy.typing import ArrayLike

from ridgelab.descent.objective import Ended, Misuse, Objective
from ridgelab.descent.run import Status
from ridgelab.numerics.rows import Array


class Oracle:
    """One run's view of a problem. The run has reached the lowest J of the points asked about.

    J is looked at wherever the method asks for anything, free of charge and unseen by the method.
    So a method that uses gradients alone is judged like any other.
    """

    def __init__(self, problem: Objective, goal: float, max_calls: int) -> None:
        self.problem = problem
        self.goal = goal
        self.max_calls = max_calls
        self.calls = 0
        self.values = 0
        """How many of the calls were for J."""

        self.ending: tuple[str, str] | None = None
        """The status and the reason, once the run has ended."""

        self.refusals = 0
        """How often the method was told so."""

        self.replaced = 0
        self.seconds = 0.0
        """The time that the problem's own code has taken."""

        self.trace = array("d")
        """The calls, J and ‖∇J‖ at each point that was lower than all before it, in turn."""

        self.lowest = math.inf
        self.lowest_point = problem.start
        self._bytes = b""
        self._point = problem.start
        self._value = math.nan
        self._gradient: Array | None = None
        """The last point that was asked about, with what is known there."""

        self._go_to(problem.start)

    def value(self, w: ArrayLike) -> float:
        """Return J(w), for one call."""
        calls = self.calls
        try:
            self.visit(w)
        finally:
            self.values += self.calls - calls
        return self._value

    def gradient(self, w: ArrayLike, price: int = 1) -> Array:
        """Return ∇J(w), for one call unless an earlier one has paid for it."""
        self.visit(w, price)
        if self._gradient is None:
            started = time.perf_counter()
            self._gradient = self.problem.gradient(self._point)
            self.seconds += time.perf_counter() - started
        return self._gradient.copy()

    def hessian_product(self, w: ArrayLike, vector: ArrayLike) -> Array:
        """Return the Hessian at w times a vector, for one call."""
        self.visit(w)
        started = time.perf_counter()
        product = self.problem.hessian_product(self._point, self._vector(vector))
        self.seconds += time.perf_counter() - started
        return product

    def visit(self, w: ArrayLike, price: int = 1) -> None:
        """Pay for asking about a point, and end the run if that solves it or is too much."""
        if self.calls + price > self.max_calls:
            self.end(Status.MAX_EPOCHS, f"It used all of its {self.max_calls:,} calls.")
        if not self.ending:
            self.calls += price
            self._go_to(w)
            if self.lowest <= self.goal:
                self.end(Status.CONVERGED, "")
        if self.ending:
            self.refusals += 1
            raise Ended

    def end(self, status: str, reason: str) -> None:
        """Say how the run ended, unless that is already settled."""
        self.ending = self.ending or (str(status), reason)

    def _go_to(self, w: ArrayLike) -> None:
        point = self._vector(w)
        if (spelt := point.tobytes()) == self._bytes:
            return
        started = time.perf_counter()
        value = self.problem.value(point)
        self._gradient = None
        if -math.inf < value < self.lowest:
            self._gradient = gradient = self.problem.gradient(point)
            self.trace.extend((self.calls, value, math.sqrt(gradient @ gradient)))
            self.lowest = value
            self.lowest_point = point
        elif not math.isfinite(value) and not np.isfinite(point).all():
            raise Misuse(f"asked about a point with NaN or infinity in it, at call {self.calls:,}")
        self.seconds += time.perf_counter() - started
        self._bytes = spelt
        self._point = point
        self._value = value

    def _vector(self, given: ArrayLike) -> Array:
        vector = np.array(given, float)
        if vector.shape != self.problem.start.shape:
            raise Misuse(
                f"gave the oracle the shape {vector.shape}, and the problem's is "
                f"{self.problem.start.shape}"
            )
        return vector

"""Gradient descent with Armijo backtracking, in two arithmetics."""

"""The solvers. Each is one file, which gives a path of λ and a fit."""

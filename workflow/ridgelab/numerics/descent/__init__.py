"""Descent with a line search: objectives, directions, searches, one general loop, and kernels."""

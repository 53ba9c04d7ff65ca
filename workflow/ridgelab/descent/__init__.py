"""Gradient descent: searches, directions, objectives, kernels, and the studies that run them."""

"""Figures. Each is a function from tables to a `Chart`."""

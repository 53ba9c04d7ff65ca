"""Compiled ways to the counts of the general loop, and the choice among them."""

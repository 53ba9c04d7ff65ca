"""File names that the planner writes and readers look up."""


def cell_name(alpha: float, beta: float) -> str:
    """`repr` keeps 0.001 apart from 0.004, and an underscore cannot be part of either number."""
    return f"{float(alpha)!r}_{float(beta)!r}"

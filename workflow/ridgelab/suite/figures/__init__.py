"""The figures of the suite."""

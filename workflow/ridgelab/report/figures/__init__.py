"""The figures. Each is a function from tables to a chart."""

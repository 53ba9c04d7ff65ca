"""From cells to values: numbers, dates, the type of each column, and checks of a column."""

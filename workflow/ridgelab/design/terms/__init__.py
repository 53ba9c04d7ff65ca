"""The kinds of term. Each is one file, which turns some columns into features."""

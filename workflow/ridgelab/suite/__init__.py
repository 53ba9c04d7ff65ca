"""Many methods on many problems, and their performance profiles."""

"""The three ways to hold the rows of a fit: dense, streamed and iterative."""

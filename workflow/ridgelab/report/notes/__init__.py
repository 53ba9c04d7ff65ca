"""The wording of every note. A note's code is the name of the function that words it."""

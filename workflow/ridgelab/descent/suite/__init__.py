"""The suite: any method on many problems, ranked by the calls that it needs."""

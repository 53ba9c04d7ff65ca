"""Many runs of descent: maps, replicates, tuning, sweeps, and the findings on them."""

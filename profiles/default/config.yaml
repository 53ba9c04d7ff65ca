# Snakemake applies this profile to every run, also under --profile.

# A job in a thread costs about 10 ms. In a process of its own it costs seconds.
force-use-threads: true
scheduler: greedy
scheduler-subsample: 64

# A file's path holds the hash of its code, settings and inputs, so Snakemake's own comparisons
# could only add reruns that change nothing.
rerun-triggers: [mtime]

# Writes are atomic, so a file that exists is whole. Forcing its job would make Snakemake overlook
# all the work downstream. The second line is for the commands that disregard the first.
ignore-incomplete: true
rerun-incomplete: true

# Snakemake's limit of 100 a second is meant for cluster queues, and would hold back small jobs.
max-jobs-per-timespan: 10000/1s

# Figures are drawn by at most four worker processes, and those that wait should not hold a core.
resources: [drawing=4]

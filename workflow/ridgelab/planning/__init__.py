"""What a config asks for: its jobs, their keys and their files. Snakemake imports this."""

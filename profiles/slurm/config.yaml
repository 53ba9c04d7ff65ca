# snakemake --profile profiles/slurm
# Add your site's account and partition under default-resources: slurm_account, slurm_partition.
executor: slurm
jobs: 100
cores: 1                      # otherwise a group asks for the sum of its members' CPUs
local-cores: 2                # fits, tables and figures run where Snakemake does
group-components: [cells=32]  # small cells share a submission
slurm-status-command: squeue  # needs no accounting database
slurm-init-seconds-before-status-checks: 2
seconds-between-status-checks: 2
latency-wait: 30

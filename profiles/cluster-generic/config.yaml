# snakemake --profile profiles/cluster-generic
# Set the three commands for your scheduler. The submit command must print the job's id alone.
#
#   PBS:  qsub -V -l select=1:ncpus={threads}:mem={resources.mem_mb}mb -l walltime=$(({resources.runtime} * 60))
#   SGE:  qsub -V -cwd -terse -l h_vmem={resources.mem_mb}M -l h_rt=$(({resources.runtime} * 60))
#
# with qdel to cancel. The status command gets the id, and must print running, success or failed;
# without it, Snakemake waits forever for a job that the scheduler killed.
# Begin both with `trap '' INT;`, so that Ctrl-C cannot lose the id of a job to cancel.
# The commands below are SLURM's, which the tests run against.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  trap '' INT;
  sbatch --parsable --output=.snakemake/log/cluster-%j.out
  --cpus-per-task={threads} --mem={resources.mem_mb} --time={resources.runtime}
cluster-generic-status-cmd: >-
  trap '' INT;
  sh -c 'case $(squeue --noheader --states=all --format=%T --jobs="$0" 2>&1) in
  COMPLETED) echo success;;
  FAILED|CANCELLED*|TIMEOUT|OUT_OF_MEMORY|NODE_FAIL|BOOT_FAIL|DEADLINE|PREEMPTED|*Invalid*|"") echo failed;;
  *) echo running;; esac'
cluster-generic-cancel-cmd: scancel
jobs: 100
cores: 1                      # otherwise a group asks for the sum of its members' CPUs
local-cores: 2                # fits, tables and figures run where Snakemake does
group-components: [cells=32]  # small cells share a submission
seconds-between-status-checks: 2
latency-wait: 30

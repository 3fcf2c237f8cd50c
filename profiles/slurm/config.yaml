# periodlab --profile slurm. docs/clusters.md shows how to add an account, a partition or other limits.
__use_yte__: true
__definitions__:
  - from subprocess import getstatusoutput

executor: slurm
jobs: 100
# Downloads, calls to hosted models and the smallest steps run on the login node.
local-cores: 2
# A job that is stopped at its time limit goes on from what it has stored.
retries: 3
latency-wait: 60
# squeue may forget a finished job before it is asked, but sacct works only where there is an accounting database.
slurm-status-command: ?"squeue" if getstatusoutput("sacct --allocations --starttime=now")[0] else "sacct"
slurm-init-seconds-before-status-checks: 10

executor: slurm
jobs: 100
retries: 2 # each doubles the memory and the run time
latency-wait: 60
resources: [turns=1] # or a group would ask for a core per member
# sacct, the default, hangs on a cluster without accounting.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5

# --workflow-profile inherits nothing from the default profile, so these repeat it.
keep-going: true
scheduler: greedy
quiet: [rules, host, reason]
nolock: true
rerun-incomplete: true
rerun-triggers: [mtime]

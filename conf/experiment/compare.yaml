# @package _global_
# What `catgrid compare` runs.
tasks: [table]
seeds: [0]
runs_per_job: 20

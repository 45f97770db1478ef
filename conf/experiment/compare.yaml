# @package _global_
# What `catgrid compare` runs.
tasks: [table]
seeds: [0]

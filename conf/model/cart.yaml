_target_: catgrid.models.tree.Tree
shape: cart
ensemble: single
depth: 16 # the limit; with patience, validation chooses
max_bins: 255
min_leaf: 10
l2: 1.0
patience: 2
search:
  min_leaf: { low: 1, high: 200, log: true }
  l2: { low: 0.1, high: 100.0, log: true }

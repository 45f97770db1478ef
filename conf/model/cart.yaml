_target_: catgrid.models.tree.Tree
l2: 1.0
patience: 2
search:
  min_leaf: { low: 1, high: 200, log: true }
  l2: { low: 0.1, high: 100.0, log: true }

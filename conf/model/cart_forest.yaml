_target_: catgrid.models.tree.Tree
ensemble: forest
n_trees: 100
depth: 12
max_bins: 64
min_leaf: 3
colsample: 0.33
search:
  depth: { low: 6, high: 16 }
  min_leaf: { low: 1, high: 100, log: true }
  colsample: { low: 0.1, high: 1.0 }

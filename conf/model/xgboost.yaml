_target_: catgrid.models.xgboost.XGBoost
n_trees: 500
depth: 6
learning_rate: 0.1
max_bins: 255
min_leaf: 3
l2: 10.0
subsample: 1.0
colsample: 0.3
patience: 30
min_level_rows: 5
max_levels: 2000
search:
  depth: { low: 3, high: 9 }
  learning_rate: { low: 0.02, high: 0.3, log: true }
  min_leaf: { low: 1, high: 100, log: true }
  l2: { low: 0.1, high: 100.0, log: true }
  colsample: { low: 0.2, high: 1.0 }

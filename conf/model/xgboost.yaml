_target_: catgrid.models.xgboost.XGBoost
search:
  depth: { low: 3, high: 9 }
  learning_rate: { low: 0.02, high: 0.3, log: true }
  min_leaf: { low: 1, high: 100, log: true }
  l2: { low: 0.1, high: 100.0, log: true }
  colsample: { low: 0.2, high: 1.0 }

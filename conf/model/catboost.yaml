_target_: catgrid.models.catboost.CatBoost
search:
  depth: { low: 3, high: 8 }
  learning_rate: { low: 0.02, high: 0.3, log: true }
  l2: { low: 0.1, high: 100.0, log: true }
  colsample: { low: 0.2, high: 1.0 }

_target_: sklearn.linear_model.Ridge
alpha: 1.0
search:
  alpha: { low: 0.01, high: 100.0, log: true }

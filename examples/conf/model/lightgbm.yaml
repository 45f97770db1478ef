_target_: catgrid.models.estimator.Estimator
regressor: { _target_: lightgbm.LGBMRegressor, n_estimators: 200, verbose: -1 }
classifier: { _target_: lightgbm.LGBMClassifier, n_estimators: 200, verbose: -1 }

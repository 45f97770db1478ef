# @package _global_
# The default, with the boosting libraries' own handling of categories, and tuning.
defaults: [default, _self_]
cells: [[native, xgboost], [native, catboost]]
race: [8, 8]
tune: 6

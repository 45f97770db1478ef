# @package _global_
# The default, with longer fits, the boosting libraries' own handling of categories, and tuning.
defaults: [default, _self_]
cells:
  - [mixed, oblivious_slow]
  - [mixed, cart_slow]
  - [mixed, net]
  - [one_hot, linear]
  - [one_hot, oblivious_slow]
  - [one_hot, net_long]
  - [mixed, net_long]
  - [native, xgboost]
  - [native, catboost]
race: [10, 7]
tune: 6

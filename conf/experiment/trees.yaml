# @package _global_
# Every shape by one grower. Within an ensemble, the shape is all that differs.
defaults:
  - study
  - /model@model.cart_deep: cart
  - /model@model.levelwise_deep: levelwise
  - /model@model.oblivious_deep: oblivious
  - /model@model.frugal_deep: frugal
  - _self_
encodings: [target_stat]
models:
  - cart
  - levelwise
  - oblivious
  - frugal
  - cart_deep
  - levelwise_deep
  - oblivious_deep
  - frugal_deep
  - cart_forest
  - levelwise_forest
  - oblivious_forest
  - frugal_forest
  - cart_boosted
  - levelwise_boosted
  - oblivious_boosted
  - frugal_boosted
blend: false
explain: false
model:
  cart: &shallow { depth: 6, patience: null }
  levelwise: *shallow
  oblivious: *shallow
  frugal: *shallow
  cart_deep: &deep { depth: 12, patience: null }
  levelwise_deep: *deep
  oblivious_deep: *deep
  frugal_deep: *deep
  cart_boosted: &boosted { n_trees: 1000, patience: 100 }
  levelwise_boosted: *boosted
  oblivious_boosted: *boosted
  frugal_boosted: *boosted
report:
  kind: trees
  title: Tree shapes on US county house prices
  caveats: []

# @package _global_
# Every encoding under each kind of model on one fold, and then the cells that can still matter.
encodings: [one_hot, embedding, target_stat, none]
models: [cart_boosted, oblivious_boosted, net]
cells:
  - [mixed, oblivious_slow] # the first is never dropped
  - [mixed, cart_slow]
  - [mixed, net]
  - [one_hot, linear]
logged: [[mixed, oblivious_slow]]
race: [5, 3]
shortcuts: ${while_folds_are:5}
encoding:
  embedding:
    network: ${model.net}

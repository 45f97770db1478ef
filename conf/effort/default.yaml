# @package _global_
# Every encoding under each kind of model on one fold, and then the cells that can still matter.
encodings: [one_hot, embedding, target_stat, none]
models: [cart_boosted, oblivious_boosted, mlp]
cells: []
race: [6, 4]

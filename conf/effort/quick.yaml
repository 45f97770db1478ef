# @package _global_
# A model in seconds, with no comparison of encodings.
encodings: [mixed]
models: [oblivious_boosted]
logged: [[mixed, oblivious_boosted]]
folds: 3
shortcuts: ${while_folds_are:3}
explain: false

# @package _global_
# A model in seconds, with no comparison of encodings.
encodings: [target_stat]
models: [oblivious_boosted]
explain: false

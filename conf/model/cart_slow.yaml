defaults: [oblivious_slow, _self_]
shape: cart
depth: 5
min_leaf: 8
colsample: 0.2

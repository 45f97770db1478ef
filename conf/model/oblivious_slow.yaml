defaults: [cart_slow, _self_]
shape: oblivious

defaults: [cart, _self_]
shape: oblivious

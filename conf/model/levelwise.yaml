defaults: [cart, _self_]
shape: levelwise

defaults: [cart, _self_]
shape: frugal

defaults: [cart_forest, _self_]
shape: frugal

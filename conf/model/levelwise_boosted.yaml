defaults: [cart_boosted, _self_]
shape: levelwise

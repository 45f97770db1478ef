defaults: [embedding, _self_]
gradients: sparse

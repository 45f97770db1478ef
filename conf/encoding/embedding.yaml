_target_: catgrid.encodings.embedding.Embedding
width: 8
min_rows: 5
buckets: null
gradients: null
network: ${model.mlp}
shared: true # fitted once, for all models

_target_: catgrid.encodings.embedding.Embedding
network: ${model.mlp}
shared: true # fitted once, for all models

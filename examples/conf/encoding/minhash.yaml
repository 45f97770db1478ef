_target_: catgrid.encodings.transformer.Transformer
transformer: { _target_: skrub.MinHashEncoder, n_components: 16 }
per_column: true

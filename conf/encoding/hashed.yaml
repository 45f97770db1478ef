_target_: catgrid.encodings.unsupervised.Hashed
buckets: 256

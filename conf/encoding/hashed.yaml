_target_: catgrid.encodings.unsupervised.Hashed

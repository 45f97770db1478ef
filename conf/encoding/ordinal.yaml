_target_: catgrid.encodings.unsupervised.Ordinal

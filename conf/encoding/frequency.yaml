_target_: catgrid.encodings.unsupervised.Frequency

_target_: catgrid.encodings.unsupervised.Native

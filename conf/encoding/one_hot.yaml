_target_: catgrid.encodings.unsupervised.OneHot

_target_: catgrid.encodings.unsupervised.NoCategories

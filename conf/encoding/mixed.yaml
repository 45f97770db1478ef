_target_: catgrid.encodings.mixed.Mixed
shared: true

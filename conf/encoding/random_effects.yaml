_target_: catgrid.encodings.mixed.RandomEffects
shared: true

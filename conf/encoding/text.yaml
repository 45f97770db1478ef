_target_: catgrid.encodings.mixed.Text
shared: true

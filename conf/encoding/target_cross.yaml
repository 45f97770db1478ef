_target_: catgrid.encodings.mixed.CrossedStatistic
shared: true

_target_: catgrid.encodings.statistics.OrderedStatistic
smoothing: 1.0

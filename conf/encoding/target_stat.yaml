_target_: catgrid.encodings.statistics.OrderedStatistic

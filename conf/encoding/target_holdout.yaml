_target_: catgrid.encodings.statistics.HoldoutStatistic
smoothing: 1.0

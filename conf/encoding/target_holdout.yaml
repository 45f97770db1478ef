_target_: catgrid.encodings.statistics.HoldoutStatistic

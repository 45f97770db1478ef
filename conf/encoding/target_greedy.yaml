_target_: catgrid.encodings.statistics.GreedyStatistic
smoothing: 1.0
leaky: true

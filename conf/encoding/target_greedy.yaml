_target_: catgrid.encodings.statistics.GreedyStatistic
leaky: true

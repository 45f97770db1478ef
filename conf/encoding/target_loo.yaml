_target_: catgrid.encodings.statistics.LeaveOneOutStatistic
smoothing: 1.0
leaky: true

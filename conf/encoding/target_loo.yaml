_target_: catgrid.encodings.statistics.LeaveOneOutStatistic
leaky: true

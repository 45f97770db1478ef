_target_: catgrid.encodings.statistics.CrossFittedStatistic
smoothing: 1.0
cv: 5

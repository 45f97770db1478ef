# A user's table. `table` takes the options of `catgrid compare`: path, target, drop, ...
data:
  _target_: catgrid.tables.prepare.prepare
split:
  _target_: catgrid.engine.splits.Table
  folds: ${folds}
  seed: 0
drop: []
categories: null
scale: plain
half_life: null

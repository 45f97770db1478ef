# A user's table. `table` takes the options of `catgrid compare`: path, target, drop, ...
data:
  _target_: catgrid.tables.prepare.prepare
split:
  _target_: catgrid.engine.splits.TableSplit
  folds: ${folds}
  seed: 0
drop: []
categories: null
scale: plain
half_life: null
validation: inner # or folds: each fold is validated by the others, and the blend can be saved

# Generated rows with one category of known effects.
defaults: [table, _self_]
series: Synthetic
data:
  _target_: catgrid.tables.synthetic.levels
  levels: 1000
  rows: 1000000
  seed: 0

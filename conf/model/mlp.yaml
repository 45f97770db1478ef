_target_: catgrid.models.mlp.MLP
search:
  hidden: { choices: [[64, 32], [128, 64], [256, 128], [128, 128, 64]] }
  learning_rate: { low: 0.001, high: 0.02, log: true }
  weight_decay: { low: 0.001, high: 1.0, log: true }
  table_decay: { low: 0.01, high: 10.0, log: true }
  mask: { low: 0.02, high: 0.5 }

_target_: catgrid.models.mlp.MLP
hidden: [128, 64]
epochs: 15
min_steps: 400
max_steps: 6000
batch_size: 512
learning_rate: 0.008
weight_decay: 0.2
table_decay: 1.0
one_hot_pace: 0.5
dropout: 0.0
mask: 0.05
averaging: 0.25
patience: 4
gradients: auto
search:
  hidden: { choices: [[64, 32], [128, 64], [256, 128], [128, 128, 64]] }
  learning_rate: { low: 0.001, high: 0.02, log: true }
  weight_decay: { low: 0.001, high: 1.0, log: true }
  table_decay: { low: 0.01, high: 10.0, log: true }
  mask: { low: 0.02, high: 0.5 }

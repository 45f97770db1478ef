_target_: catgrid.models.net.model.Net
search:
  hidden: { choices: [[32, 16], [64, 32], [48, 32, 32]] }
  bins: { choices: [8, 16, 48] }
  learning_rate: { low: 0.004, high: 0.04, log: true }
  weight_decay: { low: 2.0, high: 100.0, log: true }
  table_decay: { low: 3.0, high: 200.0, log: true }
  dropout: { low: 0.0, high: 0.5 }
  mask: { low: 0.005, high: 0.3, log: true }

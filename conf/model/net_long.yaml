defaults: [net, _self_]
repeats: 3
steps: 1600
learning_rate: 0.026
averaging: 0.2
patience: 20

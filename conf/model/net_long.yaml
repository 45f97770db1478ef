defaults: [net, _self_]
hidden: [64, 32]
members: 6
steps: 1600

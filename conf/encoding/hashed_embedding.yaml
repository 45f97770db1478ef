defaults: [embedding, _self_]
buckets: 4096

_target_: catgrid.encodings.saved.SavedEmbedding
path: null # an embeddings/<task>.parquet from earlier results

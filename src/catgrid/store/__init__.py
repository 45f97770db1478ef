"""What users keep: records, results, models and embeddings, and their migrations."""

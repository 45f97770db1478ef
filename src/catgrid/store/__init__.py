"""A results folder: its records, results and embeddings, their migrations, and publishing."""

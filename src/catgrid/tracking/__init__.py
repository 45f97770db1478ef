"""MLflow: a copy of the records to browse, and the saved model."""

"""What every part shares: errors, files, settings and the dataset."""

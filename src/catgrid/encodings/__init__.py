"""Scikit-learn transformers that turn a frame into a `Design`."""

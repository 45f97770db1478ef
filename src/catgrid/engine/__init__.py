"""Splits, one run, metrics and the result record."""

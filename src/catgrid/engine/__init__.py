"""Splits, runs, tuning, blending and choice. It takes datasets, and knows no folder."""

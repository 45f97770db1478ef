"""US county house prices: sources, panel, tasks and their part of the report."""

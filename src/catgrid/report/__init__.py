"""Turns results into the answer: statistics, tables, figures and the page."""

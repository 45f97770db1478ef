"""A reader per publisher: a file in, a tidy table out."""

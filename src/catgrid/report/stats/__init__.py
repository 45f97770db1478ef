"""The statistical methods, on plain arrays."""

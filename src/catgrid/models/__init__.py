"""Models that take a `Design`. Each imports its own library."""

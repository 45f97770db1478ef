"""Reading a user's own table, and reading later files the same way."""

"""The saved model: its parts, its file and its migrations. It needs nothing that trains."""

"""The county-month panel: geography, as-of joins, features and tasks."""

"""A SQLite file as the target."""

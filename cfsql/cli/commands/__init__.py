"""The commands that are not yet declared on their methods."""

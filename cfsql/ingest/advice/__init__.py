"""Notices the shapes that the reader does not guess at, and prints a --query that reads them."""

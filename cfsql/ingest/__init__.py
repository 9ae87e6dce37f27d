"""Reads users' files into working tables. docs/loading.md describes what is accepted."""

"""Benchmarks: whole processes beside peer libraries. docs/benchmarks.md has the method."""

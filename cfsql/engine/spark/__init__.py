"""Runs the same files of sql/ on Spark. docs/spark.md is the manual."""

"""Where a command finds its data: in a database file, in a snapshot, or on Spark."""

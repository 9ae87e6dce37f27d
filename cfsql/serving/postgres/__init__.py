"""The schema cfsql of a PostgreSQL database as the target."""

"""The command line: a thin layer over cfsql.api."""

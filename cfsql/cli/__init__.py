"""The command line: a thin layer over cfsql.api."""

from cfsql.output import tables as tables

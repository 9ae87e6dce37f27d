"""Reads files of events on a cluster, as the local reader would."""

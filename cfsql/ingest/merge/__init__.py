"""The last stage: what was read is merged into the database."""

from cfsql.ingest.merge.load import Load

__all__ = ["Load"]

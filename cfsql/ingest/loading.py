"""The former home of Load."""

from cfsql.ingest.merge import Load as Load

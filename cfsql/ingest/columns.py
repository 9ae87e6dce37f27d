from cfsql.ingest.cells.types import LIST, Column, cells_of, names_of, typed_columns
from cfsql.ingest.quoting import literal, quoted

__all__ = ["LIST", "Column", "cells_of", "literal", "names_of", "quoted", "typed_columns"]

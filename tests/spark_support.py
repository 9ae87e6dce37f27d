"""What the tests of Spark share. `make spark` installs what they need."""

import duckdb
import pytest

needs_spark = pytest.mark.spark


def spark_table(database, name):
    from cfsql.output.spark import collected

    return duckdb.from_arrow(collected(database._workspace.tables[name])).df()

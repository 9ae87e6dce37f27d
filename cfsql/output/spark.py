"""Takes a result from the cluster: to a folder of part files, or to the driver."""

import warnings
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame

from cfsql.ingest.spark.files import location
from cfsql.output import files as output
from cfsql.output.files import OutputFile

_ARROW_TYPES = {
    "string": pa.string(),
    "boolean": pa.bool_(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "double": pa.float64(),
    "timestamp_ntz": pa.timestamp("us"),
}


def collected(answer: DataFrame) -> Any:
    """An Arrow table."""
    if hasattr(answer, "toArrow"):
        with warnings.catch_warnings(action="ignore"):  # of pandas' version, which is not used
            return answer.toArrow()
    schema = pa.schema([(name, _ARROW_TYPES.get(kind, pa.null())) for name, kind in answer.dtypes])
    return pa.Table.from_pylist([row.asDict() for row in answer.collect()], schema)


def write(answer: DataFrame, file: OutputFile) -> None:
    target = location(file.given)
    if file.format == "csv":
        spaces = {"ignoreLeadingWhiteSpace": False, "ignoreTrailingWhiteSpace": False}
        _inert(answer).write.options(**spaces).csv(target, header=True, escape='"')
    elif file.format == "parquet":
        answer.write.parquet(target)
    else:
        answer.write.json(target, ignoreNullFields=False)


def _inert(answer: DataFrame) -> DataFrame:
    """As `files.write` does: an apostrophe before any text that would run as a formula."""
    guarded = """if(`{0}` rlike r'{1}' and not `{0}` rlike r'{2}', "'" || `{0}`, `{0}`) as `{0}`"""
    return answer.selectExpr(
        *(
            guarded.format(name, output.FORMULA, output.NUMBER) if kind == "string" else f"`{name}`"
            for name, kind in answer.dtypes
        )
    )

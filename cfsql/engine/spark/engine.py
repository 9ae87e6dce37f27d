"""Turns a file of sql/ into a DataFrame, given DataFrames for the tables that it names."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import reduce
from itertools import count

from pyspark.sql import DataFrame, SparkSession

from cfsql.engine import sqlfiles
from cfsql.engine.base import Row
from cfsql.engine.spark.dialect import translate, with_tables
from cfsql.engine.spark.session import explaining

_ROWS_A_MESSAGE = 50_000


class SparkEngine:
    def __init__(self, session: SparkSession) -> None:
        self.session = session
        self._views: list[str] = []
        self._serials = count(1)

    def query(
        self, name: str, text: str | None = None, is_ordered: bool = False, /, **arguments: object
    ) -> DataFrame:
        """sql/NAME.spark.sql if there is one, else `text`, else sql/NAME.sql."""
        frames = {key: one for key, one in arguments.items() if isinstance(one, DataFrame)}
        if (sqlfiles.SQL_FOLDER / f"{name}.spark.sql").exists():
            text = sqlfiles.read(f"{name}.spark")
            query = sqlfiles.PARAMETER.sub(r":\1", text)
        else:
            text = text or sqlfiles.read(name)
            inputs = tuple((key, tuple(one.columns)) for key, one in frames.items())
            query = translate(text, inputs, keeps_order=is_ordered)
        values = {
            key: one for key, one in sqlfiles.needed(text, arguments).items() if key not in frames
        }
        with explaining(f"sql/{name}.sql"):
            query = with_tables(query, {key: self.view(one) for key, one in frames.items()})
            return self.session.sql(query, args=values)

    def rows(self, name: str, /, **arguments: object) -> list[Row]:
        with explaining(f"sql/{name}.sql"):
            return [row.asDict() for row in self.query(name, **arguments).collect()]

    def view(self, frame: DataFrame) -> str:
        """A name that is never given twice, since Spark Connect looks it up at every use."""
        self._views.append(name := f"cfsql_{next(self._serials)}")
        frame.createTempView(name)
        return name

    def drop_views(self) -> None:
        """Spark then frees the tables that no DataFrame holds."""
        while self._views:
            self.session.catalog.dropTempView(self._views.pop())

    def sent(self, rows: Sequence[Mapping[str, object]], columns: str) -> DataFrame:
        """Rows as JSON. createDataFrame would make our session the caller's active one."""
        query = "select inline(from_json(:rows, :type, map('mode', 'FAILFAST')))"
        texts = (
            json.dumps(rows[at : at + _ROWS_A_MESSAGE], default=datetime.isoformat)
            for at in range(0, max(len(rows), 1), _ROWS_A_MESSAGE)
        )
        kind = f"array<struct<{columns}>>"
        parts = (self.session.sql(query, args={"rows": text, "type": kind}) for text in texts)
        return union([part.localCheckpoint() for part in parts])


def union(frames: Sequence[DataFrame]) -> DataFrame:
    return reduce(lambda first, second: first.union(second), frames)

"""Getting data in, and looking at it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

from cfsql.api.connection import Connection
from cfsql.errors import check_range
from cfsql.ingest.options import Reading, Selection, replacing
from cfsql.ingest.sources import Source
from cfsql.options import check_names
from cfsql.ranking.model import Model
from cfsql.tasks import info
from cfsql.workspace.base import Result


class DataMethods(Connection[Result]):
    def load(
        self,
        source: "Source | Sequence[Source] | Mapping[str, Source] | None" = None,
        *,
        titles: "Source | None" = None,
        catalogue: "Source | None" = None,
        people: "Source | None" = None,
        append: bool = False,
        replace: str | Iterable[str] | None = None,
        min_rating: float | None = None,
        query: str | None = None,
        table: str | None = None,
        **options: Any,
    ) -> Result:
        """Replaces the ratings, or adds to them, from files, DataFrames or a database.

        A dictionary gives its sources the names by which `query` knows them. Returns the counts.
        """
        from cfsql.ingest.loading import Load

        names: list[str] = []
        if isinstance(source, Mapping) and query is not None:
            names, source = list(source), list(source.values())
        sources = list(source) if isinstance(source, list | tuple) else [source]
        if min_rating is not None:
            check_range("--min-rating", min_rating, -1e300, 1e300)
        check_names(options, Reading.declared())
        load = Load(
            sources=cast(list[Source], [one for one in sources if one is not None]),
            titles=titles,
            append=append,
            min_rating=min_rating,
            reading=Reading.of(options),
            catalogue=catalogue,
            people=people,
            selection=Selection(query, table),
            replace=replacing(replace),
            names=names,
        )
        with self._command(*load.inputs, create=True) as workspace:
            return self._rows([workspace.load(load)])

    def info(self, **options: Any) -> Result:
        """What is stored, and how many pairs each model would count."""
        check_names(options, info.OPTIONS)
        model = Model.named("blend", options)
        with self._command() as workspace:
            return self._rows(info.describe(workspace, model))

    def sql(self, text: str, parameters: Sequence[object] = (), *, write: bool = False) -> Result:
        """Runs a query, with `parameters` bound to its question marks."""
        from cfsql.tasks.query import answered

        with (
            self._command(write=write) as workspace,
            workspace.local.users_settings.in_force(text),
            answered(workspace.store, text, parameters, write) as answer,
        ):
            return self._sink(answer)

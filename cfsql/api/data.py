"""Getting data in, and looking at it."""

from collections.abc import Sequence
from typing import Any, cast

from cfsql.api.connection import Connection
from cfsql.errors import UsageError, check_range
from cfsql.ingest.loading import Load
from cfsql.ingest.options import Reading
from cfsql.ingest.sources import Source
from cfsql.models.settings import Model
from cfsql.options import check_names
from cfsql.tasks import info, query
from cfsql.workspace.local import Result


class DataMethods(Connection[Result]):
    def load(
        self,
        source: "Source | Sequence[Source] | None" = None,
        *,
        titles: "Source | None" = None,
        catalogue: "Source | None" = None,
        people: "Source | None" = None,
        append: bool = False,
        min_rating: float | None = None,
        **options: Any,
    ) -> Result:
        """Replaces the ratings, or adds to them, from files or DataFrames. Returns the counts."""
        sources = list(source) if isinstance(source, list | tuple) else [source]
        sources = [one for one in sources if one is not None]
        if not sources and titles is None and catalogue is None and people is None:
            raise UsageError(
                "Name a file of ratings to load, --titles FILE, --catalogue FILE or --people FILE."
            )
        if min_rating is not None:
            check_range("--min-rating", min_rating, -1e300, 1e300)
        check_names(options, Reading.declared())
        reading = Reading.of(options)
        events = cast(list[Source], sources)
        load = Load(events, titles, append, min_rating, reading, catalogue, people)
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
        with (
            self._command(write=write) as workspace,
            query.answered(workspace.store, text, parameters, write) as answer,
        ):
            return self._sink(answer)

"""Getting data in, and looking at it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, cast

from cfsql.api.commands import argument, command, flagged
from cfsql.api.connection import Connection
from cfsql.errors import check_range
from cfsql.ingest.options import Loading, Reading, Selection, replacing
from cfsql.ingest.sources import Source
from cfsql.ranking.model import built_in
from cfsql.store.kinds import corrections
from cfsql.tasks import info
from cfsql.workspace.base import Result


class DataMethods(Connection[Result]):
    @command(
        "load",
        [
            "load data/rating.dat --titles data/movies.dat",
            "load orders.xlsx --columns user=CustomerID,item=StockCode",
            "load today.csv --append --catalogue products.csv",
            'load orders.csv lines.csv --query "from lines join orders using (order_id)"',
            "load postgresql://reader@localhost/shop --table order_lines",
            "load --kinds sample=look,subscribe=sale",
        ],
        [Loading.declared(), Reading.declared()],
        show=None,
    )
    def load(
        self,
        source: Annotated[
            "Source | Sequence[Source] | Mapping[str, Source] | None",
            argument(
                "FILE...",
                "The events: files, a folder, - for standard input, or a database.",
                repeatable=True,
            ),
        ] = None,
        *,
        titles: "Source | None" = None,
        catalogue: "Source | None" = None,
        people: "Source | None" = None,
        append: Annotated[
            bool, flagged(None, "Add to the stored data, instead of replacing it.")
        ] = False,
        replace: Annotated[
            str | Iterable[str] | None,
            flagged(
                "ROLES",
                "With --append, let a row replace the stored events that agree with it in these "
                "roles: basket,item for a corrected order line, or basket for a whole order.",
            ),
        ] = None,
        min_rating: float | None = None,
        query: str | None = None,
        table: str | None = None,
        kinds: str | Mapping[str, str | None] | None = None,
        **options: Any,
    ) -> Result:
        """Store ratings, orders or clicks, a catalogue, or facts about people.

        In Python, a source may also be a DataFrame, and a dictionary gives its sources the names
        by which `query` knows them. It returns the counts.
        """
        from cfsql.ingest.merge import Load
        from cfsql.tasks.load import prepared

        names: list[str] = []
        if isinstance(source, Mapping) and query is not None:
            names, source = list(source), list(source.values())
        sources = list(source) if isinstance(source, list | tuple) else [source]
        if min_rating is not None:
            check_range("--min-rating", min_rating, -1e300, 1e300)
        request = Load(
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
            kinds=corrections("--kinds", kinds or {}),
        )
        with (
            prepared(self._workspace, request) as ready,
            self._command(*request.inputs, create=True) as workspace,
        ):
            return self._rows([workspace.load(ready)])

    @command(
        "info",
        ["info", "info --max-degree 1000", "info --window 6"],
        [info.OPTIONS],
        takes_data=True,
    )
    def info(self, **options: Any) -> Result:
        """Show what is stored, and what each model would cost."""
        model = built_in("blend", options)
        with self._database_command() as workspace:
            return self._rows(info.describe(workspace, model))

    @command(
        "sql",
        ['sql "from ratings limit 5"', 'sql --write "drop table evaluations"'],
        takes_data=True,
    )
    def sql(
        self,
        text: Annotated[str, argument("QUERY", "One or more statements.")],
        parameters: Sequence[object] = (),
        *,
        write: Annotated[bool, flagged(None, "Allow changes.")] = False,
    ) -> Result:
        """Run a query on the database.

        In Python, `parameters` are bound to its question marks.
        """
        from cfsql.tasks.query import answered

        with (
            self._database_command(write=write) as workspace,
            workspace.local.users_settings.in_force(text),
            answered(workspace.store, text, parameters, write) as answer,
        ):
            return self._sink(answer)

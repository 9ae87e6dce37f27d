"""Getting data in, and looking at it."""

from typing import Annotated, Any

from typer import Argument, Option

from cfsql.cli import tables
from cfsql.cli.app import DATA, READING, command
from cfsql.cli.options import pick
from cfsql.cli.session import opened
from cfsql.ingest.options import Loading
from cfsql.tasks.info import OPTIONS as COSTS


@command(
    "load",
    [
        "load data/rating.dat --titles data/movies.dat",
        "load orders.xlsx --columns user=CustomerID,item=StockCode",
        "load today.csv --append --catalogue products.csv",
        'load orders.csv lines.csv --query "from lines join orders using (order_id)"',
        "load postgresql://reader@localhost/shop --table order_lines",
    ],
    Loading.declared(),
    READING,
)
def load(
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="FILE...",
            help="The events: files, a folder, - for standard input, or a database.",
        ),
    ] = None,
    append: Annotated[
        bool, Option("--append", help="Add to the stored data, instead of replacing it.")
    ] = False,
    replace: Annotated[
        str | None,
        Option(
            metavar="ROLES",
            help="With --append, let a row replace the stored events that agree with it in these "
            "roles: basket,item for a corrected order line, or basket for a whole order.",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Store ratings, orders or clicks, a catalogue, or facts about people."""
    with opened(options, None) as db:
        given = pick(options, Loading.declared(), READING)
        db.load(sources, append=append, replace=replace, **given)


@command("info", ["info", "info --max-degree 1000", "info --window 6"], COSTS, DATA)
def info(**options: Any) -> None:
    """Show what is stored, and what each model would cost."""
    with opened(options, tables.plain) as db:
        db.info(**pick(options, COSTS))


@command("sql", ['sql "from ratings limit 5"', 'sql --write "drop table evaluations"'], DATA)
def sql(
    query: Annotated[str, Argument(metavar="QUERY", help="One or more statements.")],
    write: Annotated[bool, Option("--write", help="Allow changes.")] = False,
    **options: Any,
) -> None:
    """Run a query on the database."""
    with opened(options, tables.plain) as db:
        db.sql(query, write=write)

"""`sql`: the user's own statements."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import pairwise

import duckdb

from cfsql.engine.answer import Answer
from cfsql.engine.duckdb import DuckDBEngine
from cfsql.engine.failures import SAVED
from cfsql.errors import DatabaseError, UsageError
from cfsql.store.tables import Store

_READ_ONLY = "That statement writes, and `sql` is read-only. Pass --write to allow it."
_REFUSED_BY_DUCKDB = re.compile(r"[\w ]+ Error: Cannot (write to database|execute statement of) ")
# A read-only transaction holds these kinds of statement to temporary tables.
_CONTAINED = {
    *("SELECT", "MULTI", "CALL", "EXECUTE", "PRAGMA", "SET", "VARIABLE_SET", "TRANSACTION"),
    *("CREATE", "ALTER", "DROP", "INSERT", "UPDATE", "DELETE", "MERGE_INTO", "VACUUM", "ANALYZE"),
}
# The settings and functions that make DuckDB write files of its own.
_SWITCH = (
    r"(enable_(logging|profile|profiling)|profil(e|ing)_output|logging_\w+|log_query_path"
    r"|temp_directory)"
)


@contextmanager
def answered(
    store: Store, query: str, parameters: Sequence[object], write: bool
) -> Iterator[Answer]:
    """Runs the statements as one transaction, and yields the result of the last."""
    engine, connection = store.engine, store.engine.connection
    statements = connection.extract_statements(query)
    if not statements:
        raise UsageError('The query is empty. Try: cfsql sql "from ratings limit 5"')
    if not write:
        store.show_events()
        with _optimizers(engine), _read_only(connection, statements):
            kept = [one for one in statements if _kind(one) != "TRANSACTION"]
            yield Answer(connection, _last_result(connection, kept, parameters))
        return
    manages_itself = any(_kind(statement) == "TRANSACTION" for statement in statements)
    if manages_itself:
        with store.writing():
            pass  # only migrates
    transaction = engine.transaction(begin=False) if manages_itself else store.writing()
    with _optimizers(engine), transaction:
        # Kept before it is shown, so that a closed pipe cannot undo a write.
        connection.register("cfsql_result", _last_result(connection, statements, parameters))
        connection.execute("create or replace temp table cfsql_kept as from cfsql_result")
    try:
        yield Answer(connection, connection.table("cfsql_kept"))
    except (duckdb.Error, OSError) as error:
        error.add_note(SAVED)
        raise


def _optimizers(engine: DuckDBEngine) -> AbstractContextManager[None]:
    """All of DuckDB's optimizers but one, which can drop a limit above a left join. The view
    `events` of format 2 has such a join, and so may the user's own query."""
    return engine.configured(disabled_optimizers="statistics_propagation")


def _last_result(
    connection: duckdb.DuckDBPyConnection,
    statements: list[duckdb.Statement],
    parameters: Sequence[object],
) -> duckdb.DuckDBPyRelation:
    for statement in statements[:-1]:
        connection.execute(statement)
        while connection.fetchmany(10_000):  # a query runs only as far as it is read
            pass
    relation = connection.sql(statements[-1], params=parameters or None) if statements else None
    return connection.sql("select 'done' as status") if relation is None else relation


@contextmanager
def _read_only(
    connection: duckdb.DuckDBPyConnection, statements: list[duckdb.Statement]
) -> Iterator[None]:
    if any(_escapes(connection, statement) for statement in statements):
        raise DatabaseError(_READ_ONLY)
    connection.execute("begin transaction read only")
    try:
        yield
        connection.commit()
    except BaseException as error:
        with suppress(duckdb.Error):
            connection.rollback()
        is_refusal = isinstance(error, duckdb.TransactionException | duckdb.InvalidInputException)
        if is_refusal and _REFUSED_BY_DUCKDB.match(str(error)) and "read-only mode" in str(error):
            raise DatabaseError(_READ_ONLY) from error
        raise


def _escapes(connection: duckdb.DuckDBPyConnection, statement: duckdb.Statement) -> bool:
    """Whether a statement could write a file in spite of a read-only transaction.

    DuckDB's own switch for files would stop `from 'other.csv'` too, and cannot be undone.
    """
    kind, tokens = _kind(statement), _tokens(statement.query)
    if kind in ("EXPLAIN", "PREPARE"):
        for start, _ in tokens[1:]:  # the longest tail that parses is the statement inside
            tail = statement.query.encode()[start:].decode()
            with suppress(duckdb.ParserException):
                return any(_escapes(connection, one) for one in connection.extract_statements(tail))
    words = [word for _, word in tokens]
    pairs = list(pairwise(words))
    if kind not in _CONTAINED:
        return words[:1] != ["load"]
    names = words if kind in ("SET", "PRAGMA") else [name for name, after in pairs if after == "("]
    calls_by_text = "query" in names and re.search(rf'{_SWITCH}"?\s*\(', " ".join(words))
    # A WITH clause may hold a COPY.
    copies = "copy" in words and any(
        word == "to" and before != "similar" for before, word in pairs[words.index("copy") :]
    )
    is_switched = any(re.fullmatch(_SWITCH, name) for name in names)
    return bool(copies or is_switched or calls_by_text or ("persistent", "secret") in pairs)


def _tokens(query: str) -> list[tuple[int, str]]:
    """The byte at which each token starts, and its text in lower case. Comments are left out."""
    text, tokens = query.encode(), duckdb.tokenize(query)
    ends = [*(start for start, _ in tokens[1:]), len(text)]
    return [
        (start, text[start:end].decode().strip().strip('"').lower())
        for (start, kind), end in zip(tokens, ends, strict=False)
        if kind != duckdb.token_type.comment
    ]


def _kind(statement: duckdb.Statement) -> str:
    try:
        return statement.type.name
    except ValueError:  # DuckDB has kinds that its Python client cannot name
        return "UNKNOWN"

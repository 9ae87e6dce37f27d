"""The schema cfsql of a PostgreSQL database as the target.

A publication deletes the old rows and copies the new ones in one transaction. The tables stay, and
with them their grants and the views that read them, and no reader waits.
"""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import cache
from typing import Any, cast

from cfsql.errors import CfsqlError, DatabaseError, DataError, UsageError
from cfsql.serving.target import Publication, Row, Session, Target, sql, statements, tables_of

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
except ImportError as error:
    raise CfsqlError("PostgreSQL needs an extra: pip install 'cfsql[postgres]'.") from error

_CONNECT_SECONDS = 5
_CALLS = {
    "recommend": "select * from recommend($user_id, $items, $n, $exclude, $filter, $personal)",
    "similar": "select * from similar_items($item_id, $n, $exclude, $filter)",
}
# Publications and erasures take turns. This lock stops no reader.
_TAKE_TURN = "lock table publication in exclusive mode"


class _Session(Session):
    def prepared(self, statement: str) -> str:
        return _for_psycopg(statement)


@cache
def _for_psycopg(statement: str) -> str:
    typed = re.sub(r"json_each\((\$\w+)\)", r"json_each(\1::text[])", statement)
    return re.sub(r"\$(\w+)", r"%(\1)s", typed.replace("%", "%%"))


def _functions() -> str:
    text = sql("functions.postgres")
    for query in _CALLS:
        text = text.replace(f"{{{query}}}", sql(query).replace("$", "given."))
    return text


def _without_password(url: str) -> str:
    """libpq quotes a URL that it cannot read, so such a one never reaches it."""
    scheme, _, rest = url.partition("://")
    login, at, place = rest.rpartition("@")
    try:
        conninfo_to_dict(url)
        is_readable = not re.search("[@/?]", login)
    except (psycopg.Error, UnicodeError):
        is_readable = False
    if not is_readable:
        raise UsageError(
            "The URL is not of the form postgresql://user:password@host:5432/database. "
            "Inside a name or password, write @ as %40, / as %2F, ? as %3F and % as %25."
        )
    place, _, query = place.partition("?")
    kept = "&".join(one for one in query.split("&") if "password" not in one.partition("=")[0])
    return f"{scheme}://{login.partition(':')[0]}{at}{place}{'?' if kept else ''}{kept}"


class Postgres(Target):
    events_table = "cfsql.events"
    is_in_process = False
    _DIGEST = "encode(sha256(convert_to(user_id, 'UTF8')), 'hex')"

    def __init__(self, url: str) -> None:
        self.name, self._url = _without_password(url), url
        super().__init__()

    def _connect(self) -> Session:
        timeout = conninfo_to_dict(self._url).get("connect_timeout") or _CONNECT_SECONDS
        connection = psycopg.connect(
            self._url, autocommit=True, connect_timeout=timeout, client_encoding="utf8"
        )
        connection.execute("set search_path = cfsql; set timezone = 'UTC'")
        return _Session(connection)

    def _is_current(self, session: Session) -> bool:
        """A server that has stopped leaves two things to read: a farewell, and the end."""
        try:
            session.connection.pgconn.consume_input()
            session.connection.pgconn.consume_input()
        except psycopg.OperationalError:
            return False
        return True

    def _kind_of(self, session: Session, name: str) -> str | None:
        found = session.run(
            "select relkind in ('r', 'p') from pg_class where oid = to_regclass($name)",
            name=f"cfsql.{name}",
        )
        return None if not found else "table" if found[0][0] else "view"

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            reason = str(error).strip().splitlines()[0].rstrip(".")
            raise DatabaseError(f"PostgreSQL at {self.name}: {reason}.") from error

    def as_time(self, stored: Any) -> datetime:
        return cast(datetime, stored).astimezone(UTC)

    def is_ours(self) -> bool:
        with self._explaining():
            session = self._connect()
            with closing(session.connection):
                return self._check_format(session)

    def listed(self, query: str, **values: Any) -> list[Row]:
        return self.rows(_CALLS[query], **values)

    @contextmanager
    def writing(self, is_durable: bool = True) -> Iterator[Session]:
        with self.session() as session, session.connection.transaction():
            if not is_durable:
                session.run("set local synchronous_commit = off")
            yield session

    def prepare(self) -> None:
        with self._explaining():
            session = self._connect()
            with closing(session.connection), session.connection.transaction():
                if not self._check_format(session):
                    self._create(session)

    def _create(self, session: Session) -> None:
        for table in tables_of("recorded") + tables_of("published"):
            if self._kind_of(session, table):
                raise DataError(
                    f"In {self.name}, cfsql.{table} was not made by `cfsql publish`, and is left "
                    "as it is. Rename it, or publish to another database."
                )
        # Someone may have made the schema for a role that could not.
        if session.run("select to_regnamespace('cfsql')") == [(None,)]:
            session.run("create schema cfsql")
        for statement in statements("recorded") + statements("published"):
            session.run(statement.removesuffix(" without rowid"))
        session.connection.execute(_functions())

    def publish(self, publication: Publication) -> int:
        self.prepare()
        tables = tables_of("published")
        with self.writing() as session:
            session.run(_TAKE_TURN)
            for table in tables:
                session.run(f"delete from {table}")
                with session.connection.cursor().copy(f"copy {table} from stdin") as copy:
                    for page in publication(table):
                        for row in page:
                            copy.write_row(row)
            session.connection.execute(_functions())
            session.run(f"analyze {', '.join(tables)}")
            skipped = self._skip_erased(session)
        self._vacuum(tables)
        return skipped

    def _hold_publications(self, session: Session) -> list[str]:
        session.run(_TAKE_TURN)
        return [""]

    def compact(self) -> None:
        self._vacuum(["users", "candidates", "history", "events", "assignments", "shown"])

    def _vacuum(self, tables: list[str]) -> None:
        """The next publication reuses the room, and giving it back would make readers wait."""
        self.rows(f"vacuum (truncate false) {', '.join(tables)}")

"""Making the schema cfsql, migrating it, and installing its functions."""

from functools import cache

from psycopg import sql as quoting

from cfsql.errors import DatabaseError, DataError
from cfsql.serving import formats, lists, schema
from cfsql.serving.postgres.session import DEFINING
from cfsql.serving.target import Session, sql

_FUNCTIONS_IN_1 = ["filter_names", "recommend", "similar_items", "arm", "recommend_in_trial"]
_OWNER = """
    select pg_get_userbyid(relowner)::text, pg_has_role(relowner, 'member')
    from pg_class where oid = 'cfsql_format'::regclass
"""
_TABLES = "select relname::text from pg_class where relnamespace = 'cfsql'::regnamespace"
_SIGNATURES = """
    select proname::text, pg_get_function_identity_arguments(oid) from pg_proc
    where pronamespace = 'cfsql'::regnamespace and proname::text = any($names)
"""
_DEPENDENT_VIEWS = """
    select distinct format('create or replace view %s as %s', view.oid::regclass,
                           pg_get_viewdef(view.oid))
    from pg_depend
    inner join pg_rewrite on classid = 'pg_rewrite'::regclass and objid = pg_rewrite.oid
    inner join pg_class as view on ev_class = view.oid and view.relkind = 'v'
    where refobjid in (
        select oid from pg_class
        where relnamespace = 'cfsql'::regnamespace and relname::text = any($tables)
        union all
        select oid from pg_proc
        where pronamespace = 'cfsql'::regnamespace and proname::text = any($functions)
    )
"""


def create(session: Session, name: str) -> None:
    session.run(f"select pg_advisory_xact_lock({DEFINING})")
    if formats.version_of(session, name) is not None:  # another was quicker
        return
    for statement in schema.statements("recorded") + schema.statements("published"):
        if session.kind_of(table := schema.subject(statement)):
            raise DataError(
                f"In {name}, cfsql.{table} was not made by `cfsql publish`, and is left "
                "as it is. Rename it, or publish to another database."
            )
    # Someone may have made the schema for a role that could not.
    if session.value("select to_regnamespace('cfsql') is null"):
        session.run("create schema cfsql")
    formats.create(session)
    _complete(session)


def migrate(session: Session, name: str) -> None:
    """The shop's views of the replaced tables and functions, and its grants, move to the new."""
    session.run(f"select pg_advisory_xact_lock({DEFINING})")
    if formats.version_of(session, name) == formats.FORMAT:  # another was quicker
        return
    _act_as_owner(session, name)
    execute, replaced = session.connection.execute, list(formats.PUBLISHED_IN_1)
    views = session.run(_DEPENDENT_VIEWS, tables=replaced, functions=_FUNCTIONS_IN_1)
    staying = [table for (table,) in session.run(_TABLES) if table not in replaced]
    functions = session.run(_SIGNATURES, names=_FUNCTIONS_IN_1)
    for function, arguments in functions:
        execute(f"alter function {function}({arguments}) rename to old_{function}")
    execute(sql("hashes.postgres"))
    formats.migrate(session, lambda file: execute(sql(file)))
    _complete(session)
    session.run("select set_config('cfsql.earlier_tables', $names, true)", names=",".join(staying))
    execute(sql("migrations/grants.postgres"))
    for (view,) in views:
        execute(view)
    for function, arguments in functions:
        execute(f"drop function old_{function}({arguments})")
    formats.drop_old(session)
    execute(f"analyze {', '.join(schema.published())}")


def _act_as_owner(session: Session, name: str) -> None:
    """The role that publishes must own the new tables, even if a superuser migrates them."""
    [(owner, may)] = session.run(_OWNER)
    if not may:
        raise DatabaseError(
            f"{name} has an earlier format, and only its owner can migrate it. "
            f"Run `cfsql publish` or `cfsql sync` once as the role {owner}."
        )
    session.connection.execute(quoting.SQL("set local role {}").format(quoting.Identifier(owner)))


def _complete(session: Session) -> None:
    for table in schema.published():
        # No list reads these, so they do without indexes. Logical replication then needs this.
        session.run(f"create table {schema.PREVIOUS}{table} (like {table})")
        session.run(f"alter table {schema.PREVIOUS}{table} replica identity full")
    session.run("alter table shown replica identity full")
    install_functions(session)
    session.connection.execute(sql("guards.postgres"))


def install_functions(session: Session) -> None:
    session.connection.execute(_functions())


@cache
def _functions() -> str:
    recording = sql("recording.postgres")
    recording = recording.replace("{meanings}", schema.meanings())
    for file in ("merge_events", "merge"):
        recording = recording.replace(f"{{{file}}}", sql(file).replace("$", "given."))
    own = (sql("hashes.postgres"), recording, sql("trials.postgres"))
    return "\n".join([lists.postgres_functions(), *own])

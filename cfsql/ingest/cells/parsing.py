"""Parses the view `text_rows` into cf.parsed, and mends the ids that a whole column shows wrong."""

from collections.abc import Collection

from cfsql.engine.duckdb import DuckDBEngine, Row
from cfsql.engine.reporter import counted
from cfsql.errors import DataError
from cfsql.ingest.cells.faults import BROKEN, first_broken
from cfsql.ingest.cells.spelling import spelling
from cfsql.ingest.columns.assignment import Roles, choice
from cfsql.ingest.names import PLACEHOLDERS, RATED
from cfsql.ingest.options import MAX_ID_LENGTH, MAX_NUMBER
from cfsql.ingest.roles import IDS

# The column of cf.parsed that each role fills.
COLUMNS = {
    "user": ("user_id", "varchar"),
    "item": ("item_id", "varchar"),
    "rating": ("rating", "double"),
    "time": ("rated_at", "timestamp"),
    "basket": ("basket_id", "varchar"),
    "event": ("event", "varchar"),
    "quantity": ("quantity", "double"),
    "rank": ("rank", "double"),
    "score": ("score", "double"),
    "title": ("title", "varchar"),
}
_FEWEST_FOR_A_PLACEHOLDER = 4
_FEWEST_FOR_A_NUMBER = 100  # 0 may well be the busiest user of a toy file


def padded(table: str, roles: Collection[str], first_position: int = 0) -> str:
    """A query of a parsed table. The columns that its files lack take no room, and appear here."""
    columns = [
        name if role in roles else f"cast(null as {kind}) as {name}"
        for role, (name, kind) in COLUMNS.items()
    ]
    return (
        f"select {', '.join(columns)}, rowid + {first_position} as position, "
        f"columns('^(file_no|fault|record)$') from {table}"
    )


def parse(engine: DuckDBEngine, roles: Roles) -> list[Row]:
    """Returns the rows of faults.sql. Its notes go to those of the roles."""
    table, spelled = roles.table, _spelled(engine, roles)
    kept = [COLUMNS[role][0] for role in roles.positions] + ["record"] * roles.subject.keeps_record
    engine.run(
        "ingest/cells/parsed",
        **spelled,
        strict=[role for role in roles.subject.roles if roles.is_strict(role)],
        kept=kept,
        max_id=MAX_ID_LENGTH,
        max_number=MAX_NUMBER,
        unrated=roles.reading.unrated,
        is_bare=all(source.is_bare for source in table.sources),
    )
    view = padded("cf.parsed", roles.positions)
    engine.connection.execute(f"create or replace temp view parsed as {view}")
    # Where the first rows of the only file have no id such as 7.0, no others need be searched.
    ids = {role: table.values(roles.positions[role]) for role in IDS if role in roles.positions}
    hints = [one for one in ids if table.sources[1:] or not ids[one] or ".0" in "".join(ids[one])]
    faults = engine.rows("ingest/cells/faults", floats=hints or [""])
    if not roles.reading.skip_bad_rows and any(row["fault"] in BROKEN for row in faults):
        raise first_broken(engine, table, faults)
    if "rating" in roles.positions.keys() - {*roles.reading.columns, *roles.subject.lenient}:
        _check_ratings(engine, roles)
    return _mend_ids(engine, roles, faults, kept)


def _mend_ids(engine: DuckDBEngine, roles: Roles, faults: list[Row], kept: list[str]) -> list[Row]:
    good = [row for row in faults if row["fault"] is None]
    size = sum(row["size"] for row in good)
    nobody = _placeholders(engine, roles, size) if roles.subject.has_pairs else {}
    by_file = {row["file_no"]: row for row in faults if row["fault"] == "no user"}
    by_file |= {row["file_no"]: row for row in good}
    floats = {role: [at for at, row in by_file.items() if row[f"float_{role}"]] for role in IDS}
    roles.notes += [f"Every {one} id ended in .0, which was removed." for one in IDS if floats[one]]
    unguard = "rank" in roles.subject.optional
    if nobody or unguard or any(floats.values()):
        files = {f"float_{role}": floats[role] or [-1] for role in IDS}
        none = {f"no_{role}": nobody.get(role) for role in IDS}
        engine.run("ingest/cells/mended", kept=kept, unguard=unguard, **files, **none)
    return engine.rows("ingest/cells/faults", floats=[""]) if nobody else faults


def _spelled(engine: DuckDBEngine, roles: Roles) -> Row:
    """Makes the view `cells`, with the text of each role, and finds how it is written."""
    texts = dict.fromkeys(COLUMNS, "cast(null as varchar)")
    for role, at in roles.positions.items():
        texts[role] = f"as_text(c{at})" if at in roles.table.first.typed else f"c{at}"
    if roles.rates_by_kind:
        texts["rating"] = f"if(lower(tidy({texts['event']})) in {RATED}, {texts['rating']}, null)"
    record = roles.table.places if roles.subject.keeps_record else roles.positions.values()
    engine.connection.execute(
        "create or replace temp view cells as select file_no, line, problem, "
        + "".join(f"{text} as {role}_text, " for role, text in texts.items())
        + f"row({', '.join(f'c{at}' for at in record)}) as record from text_rows"
    )
    try:
        return spelling(engine, roles)
    except DataError:
        if roles.is_strict("time"):
            raise
    del roles.positions["time"]
    roles.notes.append(f"{roles.table.label}: the times are unclear, and were left unread.")
    return _spelled(engine, roles)


def _check_ratings(engine: DuckDBEngine, roles: Roles) -> None:
    for row in engine.rows("ingest/cells/rating_marks"):
        keep = choice("rating", roles.table.names, roles.positions["rating"])
        raise DataError(
            f"{roles.table.label}: the rating {row['mark']:g} of {counted(row['size'], 'row')} "
            f'looks like "not rated", since the others run from {row["lowest"]:g} to '
            f"{row['highest']:g}. If it is a rating, pass {keep}. Otherwise pass "
            f"--unrated={row['mark']:g}."
        )


def _placeholders(engine: DuckDBEngine, roles: Roles, rows: int) -> dict[str, str]:
    """By role, the id that stands for none: it holds most rows, or other columns show it."""
    found = {}
    for row in engine.rows("ingest/cells/placeholders", words=PLACEHOLDERS):
        role, size, is_number = row["role"], row["size"], row["id"][-1].isdigit()
        said = f"Warning: the {role} id {row['id']!r} has {counted(size, 'row')}, and"
        fewest = _FEWEST_FOR_A_NUMBER if is_number else _FEWEST_FOR_A_PLACEHOLDER
        if (role, row["id"]) == ("user", roles.nobody) or 2 * size > rows >= fewest:
            found[role] = row["id"]
            roles.notes.append(f"{said} was taken to mean no {role}.")
        elif size >= fewest and (10 * size > rows or not is_number):
            roles.notes.append(f"{said} counts as one {role}. If it is none, empty it.")
    return found

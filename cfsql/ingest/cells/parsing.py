"""Parses the view `text_rows` into cf.parsed, and mends the ids that a whole column shows wrong."""

from dataclasses import dataclass, field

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


def padded(table: str, roles: Roles, first_position: int = 0) -> str:
    """A query of a parsed table. The columns that its files lack take no room, and appear here."""
    columns = [
        name if role in roles.positions else f"cast(null as {kind}) as {name}"
        for role, (name, kind) in COLUMNS.items()
    ]
    return (
        f"select {', '.join(columns)}, rowid + {first_position} as position, "
        f"columns('^(file_no|fault|record)$') from {table}"
    )


@dataclass
class Parser:
    """Its notes go to those of the roles."""

    engine: DuckDBEngine
    roles: Roles
    faults: list[Row] = field(default_factory=list)  # the rows of faults.sql

    def parse(self) -> list[Row]:
        roles, table = self.roles, self.roles.table
        has_header = table.first.step == "delimited"
        self.engine.run(
            "ingest/cells/parsed",
            **self._spelled(),
            strict=[role for role in roles.subject.roles if roles.is_strict(role)],
            kept=self._kept(),
            user_header=roles.name("user") if has_header else None,
            item_header=roles.name("item") if has_header else None,
            max_id=MAX_ID_LENGTH,
            max_number=MAX_NUMBER,
            unrated=roles.reading.unrated,
            is_bare=all(source.is_bare for source in table.sources),
        )
        view = f"create or replace temp view parsed as {padded('cf.parsed', roles)}"
        self.engine.connection.execute(view)
        self.faults = self.engine.rows("ingest/cells/faults")
        if not roles.reading.skip_bad_rows and any(row["fault"] in BROKEN for row in self.faults):
            raise first_broken(self.engine, table, self.faults)
        self._check_ratings()
        self._mend_ids()
        return self.faults

    def _spelled(self) -> Row:
        """Makes the view `cells`, with the text of each role, and finds how it is written."""
        roles = self.roles
        texts = dict.fromkeys(COLUMNS, "cast(null as varchar)")
        for role, at in roles.positions.items():
            texts[role] = f"as_text(c{at})" if at in roles.table.first.typed else f"c{at}"
        if roles.rates_by_kind:
            texts["rating"] = (
                f"if(lower(tidy({texts['event']})) in {RATED}, {texts['rating']}, null)"
            )
        everything = range(1, len(roles.table.names) + 1)
        record = everything if roles.subject.keeps_record else roles.positions.values()
        self.engine.connection.execute(
            "create or replace temp view cells as select file_no, line, problem, "
            + "".join(f"{text} as {role}_text, " for role, text in texts.items())
            + f"row({', '.join(f'c{at}' for at in record)}) as record from text_rows"
        )
        try:
            return spelling(self.engine, roles)
        except DataError:
            if roles.is_strict("time"):
                raise
        del roles.positions["time"]
        roles.notes.append(f"{roles.table.label}: the times are unclear, and were left unread.")
        return self._spelled()

    def _kept(self) -> list[str]:
        record = ["record"] if self.roles.subject.keeps_record else []
        return [COLUMNS[role][0] for role in self.roles.positions] + record

    def _check_ratings(self) -> None:
        roles = self.roles
        is_guessed = "rating" in roles.positions and "rating" not in roles.reading.columns
        if not is_guessed or "rating" in roles.subject.lenient:
            return
        for row in self.engine.rows("ingest/cells/rating_marks"):
            keep = choice("rating", roles.table.names, roles.positions["rating"])
            raise DataError(
                f"{roles.table.label}: the rating {row['mark']:g} of {counted(row['size'], 'row')} "
                f'looks like "not rated", since the others run from {row["lowest"]:g} to '
                f"{row['highest']:g}. If it is a rating, pass {keep}. Otherwise pass "
                f"--unrated={row['mark']:g}."
            )

    def _mend_ids(self) -> None:
        good = [row for row in self.faults if row["fault"] is None]
        nobody = self._placeholders(sum(row["size"] for row in good))
        guests = [row for row in self.faults if row["fault"] == "no user"]
        by_file = {row["file_no"]: row for row in guests + good}
        floats = {role: [at for at, row in by_file.items() if row[f"float_{role}"]] for role in IDS}
        for role in (role for role in IDS if floats[role]):
            self.roles.notes.append(f"Every {role} id ended in .0, which was removed.")
        unguard = "rank" in self.roles.subject.optional
        if nobody or unguard or any(floats.values()):
            self.engine.run(
                "ingest/cells/mended",
                kept=self._kept(),
                no_user=nobody.get("user"),
                no_item=nobody.get("item"),
                unguard=unguard,
                **{f"float_{role}": files or [-1] for role, files in floats.items()},
            )
        if nobody:
            self.faults = self.engine.rows("ingest/cells/faults")

    def _placeholders(self, rows: int) -> dict[str, str]:
        """By role, the id that stands for none: it holds most rows, or other columns show it."""
        roles, found = self.roles, {}
        if not roles.subject.has_pairs:
            return {}
        for row in self.engine.rows("ingest/cells/placeholders", words=PLACEHOLDERS):
            role, size, is_number = row["role"], row["size"], row["id"][-1].isdigit()
            said = f"{roles.table.label}: the {role} id {row['id']!r} has {counted(size, 'row')}"
            fewest = _FEWEST_FOR_A_NUMBER if is_number else _FEWEST_FOR_A_PLACEHOLDER
            if (role, row["id"]) == ("user", roles.nobody):
                found[role] = row["id"]
                roles.notes.append(f"{said} of different people, who were taken for guests.")
            elif 2 * size > rows >= fewest:
                found[role] = row["id"]
                roles.notes.append(f"Warning: {said}, and was taken to mean no {role}.")
            elif size >= fewest and (10 * size > rows or not is_number):
                roles.notes.append(
                    f"Warning: {said}, and counts as one {role}. If it is none, empty it."
                )
        return found

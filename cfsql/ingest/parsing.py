"""Parses one batch of files into cf.parsed, and checks its columns against their values."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import duckdb

from cfsql.engine.duckdb import DuckDBEngine, Row
from cfsql.engine.reporter import counted
from cfsql.errors import DataError
from cfsql.ingest import roles
from cfsql.ingest.faults import BROKEN, first_broken
from cfsql.ingest.formats import Inspector, Part
from cfsql.ingest.options import MAX_ID_LENGTH, MAX_NUMBER
from cfsql.ingest.records import Batch, Opener
from cfsql.ingest.spelling import spelling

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
NO_ROWS = "select {}, 0::bigint as position, null::varchar as fault limit 0".format(
    ", ".join(f"null::{kind} as {name}" for name, kind in COLUMNS.values())
)
PLACEHOLDERS = [
    *("0", "0.0", "-1", "-1.0", "-", "?", "(null)", "<na>", "\\n", "na", "n/a", "nan"),
    *("null", "none", "nil", "undefined", "unknown", "missing", "guest", "anonymous", "anon"),
]
_FEWEST_FOR_A_PLACEHOLDER = 4
_FEWEST_FOR_A_NUMBER = 100  # 0 may well be the busiest user of a toy file


def padded(table: str, batch: Batch, first_position: int = 0) -> str:
    """A query of a parsed table. The columns that its files lack take no room, and appear here."""
    columns = [
        name if role in batch.positions else f"cast(null as {kind}) as {name}"
        for role, (name, kind) in COLUMNS.items()
    ]
    return (
        f"select {', '.join(columns)}, rowid + {first_position} as position, "
        f"columns('^(file_no|fault|record)$') from {table}"
    )


@dataclass
class Parser:
    inspector: Inspector
    notes: list[str] = field(default_factory=list)

    @property
    def engine(self) -> DuckDBEngine:
        return self.inspector.engine

    def parse(self, parts: Sequence[Part]) -> tuple[Batch, list[Row]]:
        """Returns the rows of read/faults.sql too. Only flawed text is split line by line."""
        opener, reading = Opener(self.inspector), self.inspector.reading
        batch, faults = opener.open(parts), None
        if batch.is_hasty:
            with suppress(duckdb.InvalidInputException, duckdb.NotImplementedException):
                parsed, faults = self._parsed(opener, batch)
            if faults is None or not self._can_stand(batch, faults):
                self.notes.clear()
                batch, faults = opener.open(parts, hasty=False), None
        if faults is None:
            parsed, faults = self._parsed(opener, batch)
        if _any_broken(faults) and not reading.skip_bad_rows:
            raise first_broken(self.engine, parsed, faults)
        faults = self._mended(parsed, faults)
        return self._checked(parsed), faults

    def _can_stand(self, batch: Batch, faults: list[Row]) -> bool:
        """Not if an error needs its line, or if quotes may have joined several rows."""
        copies = [part.copy for part in batch.parts if part.copy]
        if _any_broken(faults) and not self.inspector.reading.skip_bad_rows:
            return False
        is_a_row_a_line = sum(row["size"] for row in faults) == sum(copy.lines for copy in copies)
        return is_a_row_a_line or not any(copy.has('"') for copy in copies)

    def _parsed(self, opener: Opener, batch: Batch) -> tuple[Batch, list[Row]]:
        content, reading = self.inspector.content, self.inspector.reading
        strict = roles.strict(batch.names, batch.positions, content, reading)
        try:
            how = spelling(self.engine, batch, reading.time_format)
        except DataError:
            if "time" in strict:
                raise
            opener.show(batch, without="time")
            batch, how = _without(batch, "time"), spelling(self.engine, batch, None)
            self.notes.append(f"{batch.label}: the times are unclear, and were left unread.")
        headers = {role: batch.names[at - 1] for role, at in batch.positions.items()}
        has_header = batch.parts[0].kind == "delimited"
        self.engine.run(
            "ingest/read/parsed",
            strict=strict,
            kept=self._kept(batch),
            user_header=headers.get("user") if has_header else None,
            item_header=headers.get("item") if has_header else None,
            max_id=MAX_ID_LENGTH,
            max_number=MAX_NUMBER,
            is_bare=batch.is_bare,
            **how,
        )
        view = f"create or replace temp view parsed as {padded('cf.parsed', batch)}"
        self.engine.connection.execute(view)
        return batch, self._rows("faults")

    def _kept(self, batch: Batch) -> list[str]:
        record = ["record"] if self.inspector.content.keeps_record else []
        return [COLUMNS[role][0] for role in batch.positions] + record

    def _rows(self, name: str, **parameters: object) -> list[Row]:
        return self.engine.rows(f"ingest/read/{name}", rows="parsed", **parameters)

    def _mended(self, batch: Batch, faults: list[Row]) -> list[Row]:
        good = [row for row in faults if row["fault"] is None]
        nobody = self._placeholders(batch, sum(row["size"] for row in good))
        guests = [row for row in faults if row["fault"] == "no user"]
        by_file = {row["file_no"]: row for row in guests + good}
        floats = {
            f"float_{role}": [file_no for file_no, row in by_file.items() if row[f"float_{role}"]]
            for role in ("user", "item", "basket")
        }
        for name in (name for name, files in floats.items() if files):
            self.notes.append(f"Every {name[6:]} id ended in .0, which was removed.")
        unguard = "rank" in self.inspector.content.optional
        if not (nobody or unguard or any(floats.values())):
            return faults
        self.engine.run(
            "ingest/read/mended",
            rows="parsed",
            kept=self._kept(batch),
            no_user=nobody.get("user"),
            no_item=nobody.get("item"),
            unguard=unguard,
            **{name: files or [-1] for name, files in floats.items()},
        )
        return self._rows("faults") if nobody else faults

    def _placeholders(self, batch: Batch, rows: int) -> dict[str, str]:
        """By role, the id that holds most rows and stands for none."""
        if not self.inspector.content.has_pairs:
            return {}
        found = {}
        for row in self._rows("placeholders", words=PLACEHOLDERS):
            role, size, is_number = row["role"], row["size"], row["id"][-1].isdigit()
            said = f"{batch.label}: the {role} id {row['id']!r} has {counted(size, 'row')}"
            fewest = _FEWEST_FOR_A_NUMBER if is_number else _FEWEST_FOR_A_PLACEHOLDER
            if 2 * size > rows >= fewest:
                found[role] = row["id"]
                self.notes.append(
                    f"Warning: {said}, and was taken to mean that there is no {role}."
                )
            elif size >= fewest and (10 * size > rows or not is_number):
                self.notes.append(
                    f"Warning: {said}, and counts as one {role}. If it is none, empty it."
                )
        return found

    def _checked(self, batch: Batch) -> Batch:
        """Without the roles that a column's name suggested and its values belie."""
        given = self.inspector.reading.columns
        guessed = {role: at for role, at in batch.positions.items() if role not in given}
        if "title" in guessed and "user" in batch.positions:
            agreement = self._rows("title_agreement")[0]["agreement"]
            if agreement is not None and agreement < 0.5:
                batch = self._belied(batch, "title", "varies within an item")
        is_own_column = guessed.get("basket") not in (None, batch.positions.get("user"))
        if is_own_column and (self._rows("basket_owners")[0]["users"] or 1) > 1.5:
            batch = self._belied(batch, "basket", "has the same values for different users")
        return batch

    def _belied(self, batch: Batch, role: str, why: str) -> Batch:
        at = batch.positions[role]
        self.notes.append(
            f"{batch.names[at - 1]!r} {why}, so it is no {role}. "
            f"{roles.choice(role, batch.names, at)} reads it all the same."
        )
        return _without(batch, role)


def _without(batch: Batch, role: str) -> Batch:
    return replace(batch, positions={one: at for one, at in batch.positions.items() if one != role})


def _any_broken(faults: list[Row]) -> bool:
    return any(row["fault"] in BROKEN for row in faults)

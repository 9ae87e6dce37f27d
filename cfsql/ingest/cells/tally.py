"""What became of the rows that were read, in numbers and in words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from cfsql.engine.duckdb import Row
from cfsql.engine.reporter import counted
from cfsql.errors import DataError
from cfsql.ingest.cells.faults import BROKEN
from cfsql.ingest.columns.assignment import Roles
from cfsql.ingest.failures import NothingToRead

_SKIPPED = {
    "empty": "empty",
    "header": "a repeat of the header",
    "total": "a total",
    "no id": "no user or item id",
    "broken": "broken",
}
_LAYOUTS = {
    "lists": "a user and their items on each line",
    "matrix": "a row for each user, a column for each item; where no cell is empty, 0 means none",
    "baskets": "a basket on each line, which is also its own user",
}
_MOST_NAMED = 12


@dataclass
class Tally:
    table: str  # every row that was read, with its fault and position
    keeps_guests: bool = False
    rows: int = 0
    good: int = 0
    guests: int = 0  # rows with a basket but no user
    has_faults: bool = False  # whether any row is broken or has no item
    skipped: Counter[str] = field(default_factory=Counter)
    blank: Counter[str] = field(default_factory=Counter)  # good rows without a value, by role
    batches: dict[str, Roles] = field(default_factory=dict)  # by the table of each
    empty_files: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    @property
    def first(self) -> Roles:
        return next(iter(self.batches.values()))

    def add(self, parsed: str, roles: Roles, faults: Sequence[Row]) -> None:
        """`faults` are the rows of faults.sql for the table `parsed`."""
        sizes: Counter[str | None] = Counter()
        for row in faults:
            fault, size = "broken" if row["fault"] in BROKEN else row["fault"], row["size"]
            sizes[fault] += size
            guests = row["with_basket"] if self.keeps_guests and fault == "no user" else 0
            self.guests += guests
            if fault:
                self.skipped["no id" if fault.startswith("no ") else fault] += size - guests
            for role in () if fault else roles.positions.keys() & {"rating", "time", "quantity"}:
                self.blank[role] += size - row[f"with_{role}"]
        self.rows += sizes.total()
        self.good += sizes[None]
        self.batches[parsed] = roles
        used = {row["file_no"] for row in faults if row["fault"] in (None, "no user")}
        sources = roles.table.sources
        self.empty_files += [one.label for at, one in enumerate(sources) if at not in used]
        self.remarks += [*(note for one in sources for note in one.notes), *roles.notes]
        faulty = sizes["no item"] + sizes["broken"]
        self.has_faults |= bool(faulty)
        is_only_guests = roles.subject.may_be_empty and not faulty and not self.skipped["no id"]
        if sizes[None] < sizes["no user"] + faulty and not is_only_guests:
            self.remarks.append(_mostly_skipped(roles, sizes))

    def nothing_to_read(self, noun: str) -> DataError:
        warnings = [note.removeprefix("Warning: ") for note in self.remarks if "Warning" in note]
        why = " ".join(warnings or [*self.skipped_notes(), "Check the export."])
        label = self.first.table.label if self.batches else self.empty_files[0]
        kind = DataError if self.has_faults else NothingToRead
        return kind(f"{label} has no {noun}. {why[0].upper()}{why[1:]}")

    def column_notes(self) -> list[str]:
        labels: dict[str, list[str]] = {}
        for roles in self.batches.values():
            labels.setdefault(_described(roles), []).extend(
                one.label for one in roles.table.sources
            )
        notes = [
            f"{first}{f' and {len(others):,} more' if others else ''}: {description}"
            for description, (first, *others) in labels.items()
        ]
        for role, size in sorted((+self.blank).items()):
            what = "quantity that can be read" if role == "quantity" else role
            notes.append(f"Kept {counted(size, 'row')} without a {what}.")
        return notes

    def skipped_notes(self, prefix: str = "") -> list[str]:
        """`prefix` goes before the notes that are no warnings."""
        notes = [
            f"Skipped {counted(self.skipped[fault], 'row')}: {why}."
            for fault, why in _SKIPPED.items()
            if self.skipped[fault]
        ]
        if self.guests:
            notes.append(
                f"Kept {counted(self.guests, 'row')} without a user, as guests' are. Such rows "
                "count only for their baskets."
            )
        if self.empty_files and self.good:
            empty = counted(len(self.empty_files), "file")
            notes.append(f"Warning: {empty} had no rows to use, such as {self.empty_files[0]}.")
        notes += dict.fromkeys(self.remarks)
        return [note if note.startswith("Warning:") else prefix + note for note in notes]


def _described(roles: Roles) -> str:
    table, positions = roles.table, roles.positions
    if table.first.step == "reshaped":
        return _LAYOUTS[roles.reading.layout]
    names = {at: name or f"column {at}" for at, name in enumerate(table.names, 1)}
    placed = sorted(positions, key=positions.__getitem__)
    read = ", ".join(f"{role} = {names[positions[role]]}" for role in placed)
    free = [at for at in names if at not in positions.values() and not roles.subject.keeps_record]
    unread = [names[at][:40] for at in free if table.names[at - 1] or table.values(at)]
    more = f" and {len(unread) - _MOST_NAMED:,} more" if unread[_MOST_NAMED:] else ""
    return f"{read}. Left unread: {', '.join(unread[:_MOST_NAMED])}{more}." if unread else read


def _mostly_skipped(roles: Roles, sizes: Counter[str | None]) -> str:
    said = f"Warning: most rows of {roles.table.label} were skipped"
    if sizes["no user"] + sizes["no item"] < sizes["broken"]:
        return f"{said} as broken. Without --skip-bad-rows, the first is shown."
    role = "user" if sizes["no user"] > sizes["no item"] else "item"
    advice = roles.stand_in(role) or f"Export the {role}s, or name their column with --columns."
    return f"{said}: they have no {role} in {roles.table.called(roles.positions[role])}. {advice}"

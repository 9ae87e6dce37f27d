"""What became of the rows that were read, in numbers and in words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from cfsql.engine.duckdb import Row
from cfsql.engine.reporter import counted
from cfsql.errors import DataError
from cfsql.ingest import roles
from cfsql.ingest.faults import BROKEN, NothingToRead
from cfsql.ingest.records import Batch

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
    is_increment: bool = False  # if so, it may well have only guests
    rows: int = 0
    good: int = 0
    guests: int = 0  # rows with a basket but no user
    skipped: Counter[str] = field(default_factory=Counter)
    blank: Counter[str] = field(default_factory=Counter)  # good rows without a value, by role
    batches: list[Batch] = field(default_factory=list)
    parsed: list[str] = field(default_factory=list)  # the table of each batch
    has_faults: bool = False  # whether any row is broken or has no item
    columns: dict[str, list[Batch]] = field(default_factory=dict)  # batches by their description
    empty_files: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, batch: Batch, faults: Sequence[Row], layout: str, reads_all: bool) -> None:
        """`faults` are the rows of read/faults.sql."""
        sizes: Counter[str | None] = Counter()
        for row in faults:
            fault, size = row["fault"], row["size"]
            sizes[fault] += size
            if fault is None:
                for role in batch.positions.keys() & {"rating", "time", "quantity"}:
                    self.blank[role] += size - row[f"with_{role}"]
            elif fault in ("no user", "no item"):
                has_guests = self.keeps_guests and "basket" in batch.positions
                guests = row["with_basket"] if has_guests and fault == "no user" else 0
                self.guests += guests
                self.skipped["no id"] += size - guests
            else:
                self.skipped["broken" if fault in BROKEN else fault] += size
        self.rows += sizes.total()
        self.good += sizes[None]
        self.batches.append(batch)
        self.columns.setdefault(_described(batch, layout, reads_all), []).append(batch)
        filled = {row["file_no"] for row in faults if row["fault"] in (None, "no user")}
        self.empty_files += [part.label for at, part in enumerate(batch.parts) if at not in filled]
        faulty = sizes["no item"] + sum(sizes[one] for one in BROKEN)
        self.has_faults |= bool(faulty)
        is_only_guests = self.is_increment and not faulty and not self.skipped["no id"]
        if sizes[None] < sizes["no user"] + faulty and not is_only_guests:
            self.warnings.append(_mostly_skipped(batch, sizes))
        self.warnings += [part.warning for part in batch.parts if part.warning]

    def nothing_to_read(self, noun: str) -> DataError:
        why = " ".join(note.removeprefix("Warning: ") for note in self.warnings)
        is_result = self.batches and self.batches[0].parts[0].kind == "table"
        no_rows = "It has no rows." if is_result else "It has only a header."
        why = why or " ".join(self.skipped_notes()) or no_rows
        why = why if self.warnings else f"{why} Check the export."
        label = self.batches[0].label if self.batches else self.empty_files[0]
        kind = DataError if self.has_faults else NothingToRead
        return kind(f"{label} has no {noun}. {why[0].upper()}{why[1:]}")

    def lacking(self, role: str) -> list[str]:
        return [batch.label for batch in self.batches if role not in batch.positions]

    def column_notes(self) -> list[str]:
        notes = []
        for description, batches in self.columns.items():
            parts = [part for batch in batches for part in batch.parts]
            notes.append(f"{Batch(parts, [], {}).label}: {description}")
            if above := sum(part.layout.ignored_above for part in parts if part.layout):
                notes.append(f"Skipped {counted(above, 'row')} above the table.")
        for role, size in sorted(self.blank.items()):
            if size:
                what = "quantity that can be read" if role == "quantity" else role
                notes.append(f"Kept {counted(size, 'row')} without a {what}.")
        return notes

    def skipped_notes(self, prefix: str = "") -> list[str]:
        """`prefix` goes before those that are no warnings."""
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
        notes += dict.fromkeys(self.warnings)
        return [note if note.startswith("Warning:") else prefix + note for note in notes]


def _described(batch: Batch, layout: str, reads_all: bool) -> str:
    if batch.parts[0].kind == "reshaped":
        return _LAYOUTS[layout]
    names = [name or f"column {at}" for at, name in enumerate(batch.names, 1)]
    placed = sorted(batch.positions.items(), key=lambda pair: pair[1])
    read = ", ".join(f"{role} = {names[at - 1]}" for role, at in placed)
    unread = [
        name[:40]
        for at, name in enumerate(names, 1)
        if at not in batch.positions.values()
        and (batch.names[at - 1] or any(row[at - 1] for row in batch.sample))
    ]
    if reads_all or not unread:
        return read
    more = f" and {len(unread) - _MOST_NAMED:,} more" if unread[_MOST_NAMED:] else ""
    return f"{read}. Left unread: {', '.join(unread[:_MOST_NAMED])}{more}."


def _mostly_skipped(batch: Batch, sizes: Counter[str | None]) -> str:
    said = f"Warning: most rows of {batch.label} were skipped"
    if sizes["no user"] + sizes["no item"] < sum(sizes[one] for one in BROKEN):
        return f"{said} as broken. Without --skip-bad-rows, the first is shown."
    commonest = "user" if sizes["no user"] > sizes["no item"] else "item"
    blank = [
        role
        for role in ("user", "item")
        if role == commonest or (role in batch.positions and not _is_filled(batch, role))
    ]
    return f"{said}: they have " + " They also have ".join(_no_id(batch, role) for role in blank)


def _values(batch: Batch, at: int) -> list[str]:
    return [row[at - 1] for row in batch.sample if row[at - 1]]


def _is_filled(batch: Batch, role: str) -> bool:
    return 2 * len(_values(batch, batch.positions[role])) >= len(batch.sample)


def _no_id(batch: Batch, role: str) -> str:
    """Names the blank column, and one that could take its role."""
    name = batch.names[batch.positions[role] - 1]
    said = f"no {role} in {name!r}." if name else f"no {role}."
    suited = roles.candidates(role, batch.names)
    suited += roles.candidates("basket" if role == "user" else "title", batch.names)
    for at in sorted(suited, key=lambda at: -len(_values(batch, at))):
        values = _values(batch, at)
        is_free = at not in (batch.positions.get("user"), batch.positions.get("item"))
        # A number for each row would make users of one item each, who teach a model nothing.
        is_serial = at not in roles.candidates(role, batch.names) and role == "user"
        is_serial = is_serial and len(set(values)) == len(values)
        if is_free and values and 2 * len(values) >= len(batch.sample) and not is_serial:
            option = roles.choice(role, batch.names, at)
            return f"{said} {batch.names[at - 1]!r} would serve: pass {option}."
    return f"{said} No other column seems to serve; export the {role}s, or use --columns."

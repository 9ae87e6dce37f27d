"""What became of the rows that were read, in numbers and in words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from cfsql.engine.duckdb import Row
from cfsql.engine.reporter import counted
from cfsql.ingest import roles
from cfsql.ingest.faults import BROKEN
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
    rows: int = 0
    good: int = 0
    guests: int = 0  # rows with a basket but no user
    skipped: Counter[str] = field(default_factory=Counter)
    blank: Counter[str] = field(default_factory=Counter)  # good rows without a value, by role
    batches: list[Batch] = field(default_factory=list)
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
        if sizes[None] < sizes["no user"] + sizes["no item"] + sum(sizes[one] for one in BROKEN):
            self.warnings.append(_mostly_skipped(batch, sizes))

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

    def skipped_notes(self) -> list[str]:
        notes = [
            f"Skipped {counted(self.skipped[fault], 'row')}: {why}."
            for fault, why in _SKIPPED.items()
            if self.skipped[fault]
        ]
        if self.guests:
            notes.append(
                f"Skipped {counted(self.guests, 'row')} without a user in the ratings, "
                "and kept them in events for their baskets."
            )
        if self.empty_files and self.good:
            empty = counted(len(self.empty_files), "file")
            notes.append(f"Warning: {empty} had no rows to use, such as {self.empty_files[0]}.")
        return notes + list(dict.fromkeys(self.warnings))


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
    role = "user" if sizes["no user"] > sizes["no item"] else "item"
    if sizes[f"no {role}"] < sum(sizes[one] for one in BROKEN):
        return f"{said} as broken. Without --skip-bad-rows, the first is shown."
    ids = [batch.positions.get("user"), batch.positions.get("item")]
    suited = roles.candidates(role, batch.names)
    suited += roles.candidates("basket" if role == "user" else "title", batch.names)
    for at in (at for at in suited if at not in ids):
        if 2 * sum(bool(row[at - 1]) for row in batch.sample) >= len(batch.sample):
            option = roles.choice(role, batch.names, at)
            return (
                f"{said}: they have no {role}. {batch.names[at - 1]!r} would serve: pass {option}."
            )
    return f"{said}: they have no {role}. Check the export, or name another column with --columns."

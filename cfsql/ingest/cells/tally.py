"""What became of the rows that were read, in numbers and in words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from cfsql.engine.duckdb import Row
from cfsql.engine.reporter import counted
from cfsql.errors import DataError
from cfsql.ingest.columns.assignment import Roles
from cfsql.ingest.roles import Subject
from cfsql.ingest.sources import NothingToRead

# The fates of rows that are not good, and what to say of them.
_FATES = {
    "empty": "Skipped {}: empty.",
    "total": "Skipped {}: a total.",
    "no user": "Skipped {}: no user id.",
    "no item": "Skipped {}: no item id.",
    "broken": "Skipped {}: broken.",
    "guest": "Kept {} without a user, as guests' are. Such rows count only for their baskets.",
}


@dataclass
class Tally:
    subject: Subject
    label: str
    table: str = ""  # every row that was read, with its fault and position
    sizes: Counter[str] = field(default_factory=Counter)  # of "good" rows, and of each fate
    batches: dict[str, Roles] = field(default_factory=dict)  # by the table of each
    column_notes: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    @property
    def has_faults(self) -> bool:
        return bool(self.sizes["no item"] or self.sizes["broken"])

    def add(self, parsed: str, roles: Roles, faults: Sequence[Row]) -> None:
        """`faults` are the rows of faults.sql for the table `parsed`."""
        sizes: Counter[str] = Counter()
        for row in faults:
            fate = row["fault"] if row["fault"] in _FATES else "broken" if row["fault"] else "good"
            guests = row["with_basket"] if self.subject.keeps_guests and fate == "no user" else 0
            sizes.update({fate: row["size"] - guests, "guest": guests})
        self.sizes += sizes
        if not any(roles.in_words() == one.in_words() for one in self.batches.values()):
            self.column_notes.append(f"{roles.table.label}: {roles.in_words()}")
        self.batches[parsed] = roles
        good = [row for row in faults if row["fault"] is None]
        for role in sorted(roles.positions.keys() & {"rating", "time", "quantity"}):
            if blank := sizes["good"] - sum(row[f"with_{role}"] for row in good):
                self.column_notes.append(f"Kept {counted(blank, 'row')} without a readable {role}.")
        self.remarks += [*(note for one in roles.table.sources for note in one.notes), *roles.notes]
        no_user = sizes["no user"] + (0 if self.subject.may_be_empty else sizes["guest"])
        if no_user + sizes["no item"] > sizes["good"]:
            role = "user" if no_user > sizes["no item"] else "item"
            column = roles.table.called(roles.positions[role])
            advice = roles.stand_in(role) or "Export the ids, or name their column with --columns."
            said = f"Warning: most rows of {roles.table.label} have no {role} in {column}."
            self.remarks.append(f"{said} {advice}")

    def notes(self) -> list[str]:
        """What was skipped, and the warnings. Those of a side file name it."""
        sizes = {fate: counted(self.sizes[fate], "row") for fate in _FATES if self.sizes[fate]}
        notes = [_FATES[fate].format(size) for fate, size in sizes.items()]
        notes += dict.fromkeys(self.remarks)
        prefix = "" if self.subject.keeps_guests else f"In {self.label}: "
        return [note if note.startswith("Warning:") else prefix + note for note in notes]

    def nothing_to_read(self) -> DataError:
        warnings = [note for note in self.remarks if note.startswith("Warning:")]
        why = " ".join(warnings or [*self.notes(), "Check the export."])
        kind = DataError if self.has_faults else NothingToRead
        return kind(f"{self.label} has no {self.subject.noun}. {why}")

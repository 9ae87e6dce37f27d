"""What is known of the items themselves: the catalogue's columns, and their titles."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from cfsql.engine.plan import Relation, Text, column, given, step, union
from cfsql.errors import DataError


@dataclass(frozen=True)
class Catalogue:
    """Without a table, it stands for the titles alone."""

    table: str | None = None
    is_text: Mapping[str, bool] = field(default_factory=dict)  # by column; titles are not text
    lists: frozenset[str] = frozenset()  # the columns whose cells are lists
    titles: Relation | None = None  # (item_id, title), where their words are read

    def with_titles(self, titles: Relation) -> "Catalogue":
        return replace(self, titles=titles)

    def rows(self, name: str | None = None) -> Relation:
        """With a column's name, what is made of it goes stale only when that column does."""
        if self.table is None:
            raise _missing("This")
        return given(self.table, f"catalogue.{name}" if name else "catalogue")

    @property
    def listed(self) -> Relation:
        """Each item that it describes, once."""
        rows = [self.rows("item_id")] if self.table else []
        rows += [self.titles] if self.titles else []
        ids = union(one.columns("item_id") for one in rows)
        return step("parts/data/described", ids=ids) if self.titles else rows[0]

    def values(self, caps: Mapping[str, int | None], option: str) -> list[Relation]:
        """(item_id, attribute, cap) for the values of each of these columns."""
        found = {self._column(name, option): cap for name, cap in caps.items()}
        return [
            step("parts/data/cell_values", name=name, cap=cap, **self._cells(name))
            for name, cap in found.items()
        ]

    def words(self, columns: Iterable[str]) -> list[Relation]:
        """The same for their words. `title` is the title, whichever column it came from."""
        return [
            step("parts/data/words", catalogue=self.titles, cell=Text("title"))
            if self.titles and name.casefold() == "title"
            else step("parts/data/words", **self._cells(self._column(name, "--words")))
            for name in columns
        ]

    def _column(self, name: str, option: str) -> str:
        if self.table is None:
            raise _missing(f"{option} {name}")
        for own in self.is_text:
            if own.casefold() == name.casefold():
                return own
        raise DataError(f"{option}: the catalogue has no column {name!r}. {self.choices}")

    def _cells(self, name: str) -> dict[str, object]:
        cell = column(name).sql
        text = f"array_to_string({cell}, '|')" if name in self.lists else cell
        return {"catalogue": self.rows(name), "cell": Text(text)}

    @property
    def attribute_columns(self) -> list[str]:
        """Those that `content` compares unless it is told of others."""
        return [name for name, text in self.is_text.items() if text]

    @property
    def choices(self) -> str:
        return f"Its columns are {', '.join(['item_id', *self.is_text])}."


def attributes(values: Iterable[Relation], items: Relation) -> Relation:
    return step("parts/data/attributes", cell_values=union(values), items=items)


def required(catalogue: Catalogue | None, by: str) -> Catalogue:
    if catalogue is None:
        raise _missing(by)
    return catalogue


def _missing(by: str) -> DataError:
    return DataError(f"{by} needs a catalogue. Run `cfsql load --catalogue FILE` first.")

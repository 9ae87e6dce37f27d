"""--layout matrix, and one-hot baskets: a column for each item."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from cfsql.errors import DataError
from cfsql.ingest import roles
from cfsql.ingest.dialect import Dialect, Record
from cfsql.ingest.guesses import NUMBER
from cfsql.ingest.layout import SAMPLE_ROWS, samples_of
from cfsql.ingest.names import key
from cfsql.ingest.numbered import OPEN_QUOTE, Numbered
from cfsql.ingest.options import Reading

_ABSENT = {"", "na", "n/a", "nan", "null", "none", "-", "?", "false", "f", "no", "n"}
_PRESENT = {"true", "t", "yes", "y", "x"}
_ZEROS = {"0", "0.0", "0,0", "0.00"}
_MARKS = _ABSENT | _PRESENT | {"0", "1", "0.0", "1.0"}
_SUMS = ("grandtotal", "total")  # the margins of a spreadsheet's pivot table


def matrix_dialect(lines: Sequence[str], reading: Reading) -> Dialect:
    """The delimiter that makes most rows as wide as each other, and then the widest."""

    def merit(records: list[Record]) -> tuple[int, int]:
        widths = [len(record.cells) for record in records if len(record.cells) > 1] or [0]
        usual = max(widths, key=widths.count)
        return widths.count(usual) if usual else 0, usual

    samples = samples_of(lines[:20], reading)
    return max(samples, key=lambda dialect: merit(samples[dialect]))


def is_one_hot(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the rows below the first only say yes or no, apart from an id in front."""
    cells = {cell.strip().lower() for row in rows[1:] for cell in row[1:]}
    names = {cell.strip().lower() for cell in rows[0]} if rows else set()
    is_square = len({len(row) for row in rows[1:]}) == 1
    return is_square and bool(cells - {""}) and cells <= _MARKS and not names <= _MARKS


def matrix(
    label: str, read: Callable[[], Iterator[Record]], prefix: str | None, has_header: bool | None
) -> Numbered:
    """A column for each item, and a row for each user; with a `prefix`, for each basket.

    Where no cell is empty, 0 stands for no pair. Beside empty cells it is a rating.
    """
    if has_header is False:
        read = partial(_with_numbers, read)
    records = _from_header(read())
    header = next(records, Record([""], 0, 0))
    sample = list(islice(records, SAMPLE_ROWS))
    names = _names(label, header, sample, has_header)
    has_ids = prefix is None or _names_baskets(names[0], sample)
    items = _items(label, names, has_ids)
    has_gaps = prefix is None and _has_gaps(read(), len(names), items)
    absent = _ABSENT if has_gaps else _ABSENT | _ZEROS
    for number, record in enumerate(chain(sample, records), 1):
        line, user = record.start + 1, record.cells[0] if has_ids else f"{prefix}-{number}"
        if problem := _problem(record, len(names)):
            yield line, problem, "", "", ""
        elif key(user) not in _SUMS:
            for item, rating in _marked(record.cells, items, absent):
                yield line, "", user, item, "" if prefix else rating


def _names(
    label: str, header: Record, sample: Sequence[Record], has_header: bool | None
) -> list[str]:
    names = [name.strip() for name in header.cells]
    if sample and all(len(record.cells) == len(names) + 1 for record in sample):
        names.insert(0, "")  # R writes no name above its row names
    if has_header is None and NUMBER.fullmatch(names[0]):
        raise DataError(
            f"{label} begins with a number, where a matrix has a corner. If it has no ids, "
            "--no-header numbers its rows and columns from 1. Else pass --header."
        )
    return names


def _items(label: str, names: list[str], has_ids: bool) -> dict[int, str]:
    """The item of each column that has one, by its index."""
    first = 1 if has_ids else 0
    items = {at: name for at, name in enumerate(names) if at >= first and key(name) not in _SUMS}
    if twice := [name for name, n in Counter(items.values()).items() if name and n > 1]:
        raise DataError(
            f"{label} has several columns named {twice[0][:40]!r}. "
            "Save the matrix with one row of item ids above it."
        )
    return items


def _has_gaps(records: Iterator[Record], width: int, items: dict[int, str]) -> bool:
    """Whether any cell is empty in a row that has some value."""
    filled = (record.cells for record in _from_header(records) if any(record.cells[1:]))
    rows = (cells for cells in islice(filled, 1, None) if len(cells) == width)
    places = [at for at, name in items.items() if name]
    return any(cells[at].strip().lower() in _ABSENT for cells in rows for at in places)


def _problem(record: Record, width: int) -> str | None:
    if not record.is_sound:
        return OPEN_QUOTE
    if len(record.cells) < width or any(record.cells[width:]):
        return f"expected {width} values, not {len(record.cells)}. Mend the row"
    return None


def _marked(cells: list[str], items: dict[int, str], absent: set[str]) -> Iterator[tuple[str, str]]:
    """The items that a row has, each with its rating. A plain yes is none."""
    for at, item in items.items():
        if cells[at] and (cell := cells[at].strip().lower()) not in absent:
            yield item, "" if cell in _PRESENT else cells[at]


def _with_numbers(read: Callable[[], Iterator[Record]]) -> Iterator[Record]:
    """Gives ids to a bare matrix."""
    for number, record in enumerate((one for one in read() if one.cells != [""]), 1):
        if number == 1:
            yield Record(["", *map(str, range(1, len(record.cells) + 1))], 0, 0)
        yield record._replace(cells=[str(number), *record.cells])


def _from_header(records: Iterator[Record]) -> Iterator[Record]:
    """Without empty rows, and without a title above the table."""
    filled = (record for record in records if any(record.cells))
    for record in filled:
        if 2 * len(list(filter(None, record.cells[1:]))) >= len(record.cells) - 1 > 0:
            yield record
            yield from filled


def _names_baskets(name: str, sample: Sequence[Record]) -> bool:
    firsts = {record.cells[0].strip().lower() for record in sample}
    is_number = all(map(NUMBER.fullmatch, firsts))
    return (
        not name
        or bool(roles.candidates("basket", [name]))
        or not (firsts <= _MARKS or (is_number and len(firsts) < len(sample)))
    )

"""--layout lists and baskets: any number of items on each line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, islice

from cfsql.errors import DataError
from cfsql.ingest import roles
from cfsql.ingest.dialect import Dialect, Record, pattern_of
from cfsql.ingest.layout import DELIMITERS, SAMPLE_ROWS, find_header, samples_of
from cfsql.ingest.names import key
from cfsql.ingest.numbered import OPEN_QUOTE, Numbered
from cfsql.ingest.options import Reading

_MOST_TITLE_LINES = 5
_REMARK = re.compile(r"#( |$)|```|sep=|@(ITEM|CONVERTED)")


def title_lines(lines: Sequence[str], reading: Reading) -> int:
    """How many lines at the top of lists or baskets are a title, with the empty ones after it.

    A title is some words without a separator, and none of the rows below looks like it. It must
    be set off by an empty line, or be spelled unlike every item.
    """
    if reading.layout == "matrix" or reading.header is not None or _REMARK.match(lines[0]):
        return 0
    texts = [line.strip().strip(",;\t|").strip('"') for line in lines[:SAMPLE_ROWS]]
    blocks = [list(block) for is_filled, block in groupby(texts, bool) if is_filled]
    is_set_off = len(blocks) == 2 and len(blocks[0]) < _MOST_TITLE_LINES
    filled = list(chain.from_iterable(blocks))
    title, body = blocks if is_set_off else (filled[:1], filled[1:])
    if len(body) < 2 or " " not in title[0]:
        return 0
    marks = [mark for mark in DELIMITERS[:-1] if any(mark in text for text in body)]
    items, words = _cells(body, marks), _cells(title, marks)
    is_header = any(re.fullmatch(r"(item|product)(s|ids?|\d+)?", key(word)) for word in words)
    is_phrase = not marks or (len(words) == 1 and len(title[0].split()) > 2)
    is_unlike = is_phrase and not set(map(pattern_of, words)) <= set(map(pattern_of, items))
    if is_header or words & items or not (is_set_off or is_unlike):
        return 0
    return texts.index(body[0], len(title))


def _cells(lines: Sequence[str], marks: Sequence[str]) -> set[str]:
    separators = "|".join(map(re.escape, marks)) or r"\s+"
    return {cell.strip() for line in lines for cell in re.split(separators, line)}


def list_dialect(label: str, lines: Sequence[str], reading: Reading) -> Dialect:
    """What separates the ids of lists or baskets."""
    text = "".join(lines[:SAMPLE_ROWS])
    unquoted = re.sub(r'"[^"]*"', "", text)
    marks = [mark for mark in DELIMITERS[:-1] if mark in unquoted]
    is_baskets = reading.layout == "baskets"
    if is_baskets and marks:  # names have the odd comma, too
        most = max(map(unquoted.count, marks))
        marks = [mark for mark in marks if 3 * unquoted.count(mark) > most]
        marks = ["\t"] if "\t" in marks else marks
    if reading.delimiter:
        delimiter = reading.delimiter
    elif re.fullmatch(r"[\d\s,;|:]*", text.partition("\n")[2]) and text.count("\n") > 1:
        delimiter = " \t,;|:"
    elif not marks:
        delimiter = " "
    elif len(marks) == 1 and (
        is_baskets or " " not in text or any(line.count(marks[0]) > 1 for line in lines)
    ):
        delimiter = marks[0]
    else:
        raise DataError(f"{label}: cannot tell what separates the ids. Name the --delimiter.")
    return Dialect(delimiter, reading.quotes is not False)


def split_lists(lines: Iterable[str], dialect: Dialect) -> Iterator[Record]:
    for start, line in enumerate(lines):
        if words := dialect.words(line):
            is_open = dialect.quotes and '"' in line and any(map(_opens_quote, words))
            yield Record(words, start, start + 1, not is_open)


def _opens_quote(word: str) -> bool:
    return word.startswith('"') and word.count('"') == 1


def lists(records: Iterator[Record], reading: Reading) -> Numbered:
    """A user and their items on each line. A user alone gives a row without an item."""
    first = list(islice(records, 1))
    named = first and len(roles.named_roles(first[0].cells, roles.PAIRS, Reading())) == 2
    has_header = named if reading.header is None else reading.header
    for (user, *items), start, _, is_sound in chain([] if has_header else first, records):
        if not is_sound:
            yield start + 1, OPEN_QUOTE, "", "", ""
            continue
        for item in items or [""]:
            yield start + 1, "", user, item, ""


def baskets(label: str, records: Iterator[Record], prefix: str, reading: Reading) -> Numbered:
    """A basket's items on each line."""
    records = (record for record in records if not _REMARK.match(record.cells[0]))
    start = list(islice(records, SAMPLE_ROWS))
    rows = [record.cells for record in start]
    before_items = None if reading.header is False else _before_items(rows)
    if before_items and roles.candidates("user", rows[0][:1]):
        raise DataError(f"{label} has a user before each line's items. Pass --layout lists.")
    has_header = bool(reading.header) or before_items is not None
    is_packed = _are_packed(rows[has_header:]) and len(rows[-1]) == (before_items or 0) + 1
    for number, record in enumerate(chain(start[has_header:], records), 1):
        items = record.cells[before_items:]
        if not record.is_sound:
            yield record.start + 1, OPEN_QUOTE, "", "", ""
            continue
        for item in ",".join(items).split(",") if is_packed else items:
            yield record.start + 1, "", f"{prefix}-{number}", item, ""


def _before_items(rows: Sequence[Sequence[str]]) -> int | None:
    """Under a header such as `TID, Item 1, Item 2`, the columns that are no items. Else None."""
    names = [key(cell) for row in rows[:1] for cell in row]
    numbered = [name for name in names if re.fullmatch(r"(item|product)\d+", name)]
    found = numbered or [name for name in names[-1:] if re.fullmatch(r"(item|product)s?", name)]
    # A first basket may well be of item1 and item2, but then others have them too.
    recurs = any(key(cell) in found for row in rows[1:] for cell in row)
    return names.index(found[0]) if found and found[-1] == names[-1] and not recurs else None


def is_a_row_an_item(lines: Sequence[str], reading: Reading) -> bool:
    """Whether a file of baskets is a table, in which each row has a basket and one of its items."""
    if reading.columns:
        return True
    for names_of in (reading, replace(reading, layout="table")):
        if header := find_header(lines, roles.PAIRS, names_of):
            names, *rows = (record.cells for record in header[1][header[2] :])
            is_longer = any(any(row[len(names) :]) for row in rows)
            return not (is_longer or (len(names) == 2 and _are_packed(rows)))
    for records in samples_of(lines, reading).values():
        ids = [record.cells[0] for record in records[1:] if len(record.filled) == 2]
        runs = [one for one, _ in groupby(ids)]
        is_grouped = len(set(runs)) == len(runs) < len(ids) == len(records) - 1 > 2
        if is_grouped and len(records[0].cells) == 2 and all(re.search(r"\d", one) for one in runs):
            return True
    return False


def _are_packed(rows: Sequence[Sequence[str]]) -> bool:
    """Whether a basket's items are all in one quoted cell, the last."""
    widths = {len(row) for row in rows}
    return widths in ({1}, {2}) and 4 * sum("," in row[-1] for row in rows) > len(rows)

"""--layout lists, baskets and matrix: lines of any length become a row for each user and item."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, groupby

from cfsql.errors import DataError
from cfsql.ingest.names import NUMBER, key, pattern_of
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import PAIRS, candidates
from cfsql.ingest.sources import delimited, dialects, text
from cfsql.ingest.sources.dialects import MARKS
from cfsql.ingest.sources.headers import HEAD_ROWS, Rows, filled, names_roles
from cfsql.ingest.sources.opened import Opened, Opener

_REMARK = r"#( |$)|sep=|@(ITEM|CONVERTED)"
_NO = ["", "na", "n/a", "nan", "null", "none", "-", "?", "false", "f", "no", "n"]
_YES = ["true", "t", "yes", "y", "x"]
_FLAGS = {*_NO, *_YES, "0", "1", "0.0", "1.0"}
_MOST_TITLE_LINES = 4


def is_table(opener: Opener, label: str, lines: Sequence[str]) -> bool:
    """Whether each row is an event. Baskets, too, may have a row for each of their items."""
    reading = opener.reading
    if reading.layout != "baskets" or reading.columns or not opener.subject.has_pairs:
        return reading.layout in ("table", "baskets") or not opener.subject.has_pairs
    found = delimited.top(opener, label, lines)
    names, rows = found.names, found.rows
    if any(names_roles(names, PAIRS, one) for one in (reading, Reading())):
        is_longer = any(any(row[len(names) :]) for row in rows)
        return not (is_longer or (len(names) == 2 and _are_packed(rows)))
    runs = [basket for basket, _ in groupby(row[0] for row in rows)]
    is_grouped = len(set(runs)) == len(runs) < len(rows) > 3 and "0" in pattern_of(runs[0])
    return is_grouped and all(len(filled(row)) == 2 for row in rows)


def opened(opener: Opener, label: str, lines: list[str], chunks: Iterator[str]) -> Opened:
    reading = opener.reading
    may_have_title = reading.header is None and reading.layout != "matrix"
    above = _title_lines(lines[:HEAD_ROWS]) if may_have_title else 0
    warning = (
        f"Warning: {label} begins with {lines[0].strip()[:60]!r}, which was skipped as a title. "
        "If it is data, pass --no-header."
    )
    path = opener.saved(chain(lines[above:], chunks))
    head, checksum = lines[above : above + HEAD_ROWS], 0
    # Baskets are named after the text, so they are new unless the same file comes again.
    for _, line in text.numbered_lines(path) if reading.layout == "baskets" else ():
        checksum = zlib.crc32(line.strip().encode(), checksum)
    prefix = f"{checksum:08x}" if reading.layout == "baskets" else None
    marks = _separators(reading, label, head)
    found = opener.run(
        "split_lines",
        path,
        separator="|".join(r"[ \t]" if mark == " " else re.escape(mark) for mark in marks),
        mark=marks[0],
        is_spaced=" " in marks,
        quotes=reading.quotes is not False,
        remark=_REMARK if prefix else None,
    )
    rows = [row["cells"] for row in found]
    if reading.layout == "matrix" or (prefix and reading.header is not False and _is_one_hot(rows)):
        opener.run("matrix", prefix=prefix, no=_NO, yes=_YES, **_matrix(label, rows, reading))
    else:
        opener.run("lists", prefix=prefix, **_lists(label, list(map(filled, rows)), reading))
    names = ["user", "item", "rating"][: 3 if reading.layout == "matrix" else 2]
    opener.engine.connection.execute(f"alter table cf.reshaped rename to reshaped_{path.name}")
    table = {"table": f"cf.reshaped_{path.name}"}
    notes = [warning] if above else []
    return Opened(label, names, "reshaped", table, unit="line", lines_above=above, notes=notes)


def _title_lines(lines: Sequence[str]) -> int:
    """How many lines at the top are a title, with the empty ones after it.

    A title has several words and no item. It is set off by an empty line, or is spelled unlike
    every item.
    """
    texts = [line.strip().strip(",;\t|").strip('"') for line in lines]
    blocks = [list(block) for is_filled, block in groupby(texts, bool) if is_filled]
    is_set_off = len(blocks) == 2 and len(blocks[0]) <= _MOST_TITLE_LINES
    title, body = blocks if is_set_off else (filled(texts)[:1], filled(texts)[1:])
    if len(body) < 2 or " " not in title[0] or re.match(_REMARK, title[0]):
        return 0
    marks = "|".join(re.escape(mark) for mark in MARKS if mark in "".join(body))
    words, items = (
        {cell.strip() for line in block for cell in re.split(marks or r"\s+", line)}
        for block in (title, body)
    )
    is_header = any(re.fullmatch(r"(item|product)(s|ids?|\d+)?", key(word)) for word in words)
    is_phrase = not marks or (len(words) == 1 and len(title[0].split()) > 2)
    is_unlike = is_phrase and not set(map(pattern_of, words)) <= set(map(pattern_of, items))
    is_title = (is_set_off or is_unlike) and not (is_header or words & items)
    return texts.index(body[0], len(title)) if is_title else 0


def _separators(reading: Reading, label: str, lines: Sequence[str]) -> list[str]:
    """The marks between the ids. A space stands for any run of spaces and tabs."""
    start = re.sub(r'"[^"]*"', "", "".join(lines))
    if reading.delimiter:
        return [reading.delimiter]
    if reading.layout == "matrix":
        return [dialects.delimiter_of(label, lines, PAIRS, Reading(header=False))]
    marks = [mark for mark in MARKS if mark in start]
    if reading.layout == "baskets" and marks:  # names have the odd comma, too
        most = max(map(start.count, marks))
        return ["\t"] if "\t" in marks else [m for m in marks if 3 * start.count(m) > most]
    if not marks or (re.fullmatch(r"[\d\s,;|:]+", start.partition("\n")[2]) and lines[1:]):
        return [" ", ",", ";", "|", ":"] if marks else [" "]
    if marks[1:] or (" " in start and all(line.count(marks[0]) < 2 for line in lines)):
        raise DataError(f"{label}: cannot tell what separates the ids. Name the --delimiter.")
    return marks


def _lists(label: str, rows: Rows, reading: Reading) -> dict[str, object]:
    """The parameters of lists.sql."""
    first = rows[0] if rows else []
    if reading.layout == "lists":
        is_header = names_roles(first, PAIRS, Reading())
        has_header = is_header if reading.header is None else reading.header
        return {"has_header": has_header, "before": 1, "is_packed": False}
    before = None if reading.header is False else _before_items(first, rows[1:])
    if before and candidates("user", first[:1]):
        raise DataError(f"{label} has a user before each line's items. Pass --layout lists.")
    has_header = bool(reading.header) or before is not None
    is_packed = _are_packed(rows[has_header:]) and len(rows[-1]) == (before or 0) + 1
    return {"has_header": has_header, "before": before or 0, "is_packed": is_packed}


def _before_items(first: Sequence[str], rest: Rows) -> int | None:
    """Under a header such as `TID, Item 1, Item 2`, the columns that are no items. Else None."""
    names = list(map(key, first))
    numbered = [name for name in names if re.fullmatch(r"(item|product)\d+", name)]
    found = numbered or [name for name in names[-1:] if re.fullmatch(r"(item|product)s?", name)]
    # A first basket may well be of item1 and item2, but then others have them too.
    recurs = any(key(cell) in found for row in rest for cell in row)
    return names.index(found[0]) if found and found[-1] == names[-1] and not recurs else None


def _are_packed(rows: Rows) -> bool:
    """Whether a basket's items are all in one quoted cell, the last."""
    widths = {len(row) for row in rows}
    return widths in ({1}, {2}) and 4 * sum("," in row[-1] for row in rows) > len(rows)


def _is_one_hot(rows: Rows) -> bool:
    """Whether the rows below the first only say yes or no, apart from an id in front."""
    cells = {cell.lower() for row in rows[1:] for cell in row[1:]}
    is_square = len({len(row) for row in rows[1:]}) == 1 and bool(cells - {""})
    return is_square and cells <= _FLAGS and not set(map(str.lower, rows[0])) <= _FLAGS


def _matrix(label: str, rows: Rows, reading: Reading) -> dict[str, object]:
    """The parameters of matrix.sql."""
    given = {"unrated": reading.unrated, "has_ids": False, "above": 0}
    if reading.header is False:
        # Jester's rows begin with the number of their ratings.
        marks = {*_NO, f"{reading.unrated or 0:g}"}
        counts = [str(sum(cell.lower() not in marks for cell in row[1:])) for row in rows]
        first = int(len(rows) > 2 and counts == [row[0] for row in rows])
        numbers = range(1, max(map(len, rows[:1]), default=0) + 1 - first)
        return given | {"items": [None] * first + list(map(str, numbers))}
    is_wide = (2 * len(filled(row[1:])) >= len(row) - 1 > 0 for row in rows)
    above = next((at for at, is_header in enumerate(is_wide, 1) if is_header), 1)
    names, body = list(rows[above - 1]), rows[above:]
    if body and all(len(row) == len(names) + 1 for row in body):
        names.insert(0, "")  # R writes no name above its row names
    if reading.layout == "matrix" and not reading.header and NUMBER.fullmatch(names[0]):
        raise DataError(
            f"{label} begins with a number, where a matrix has a corner. If it has no ids, "
            "--no-header numbers its rows and columns from 1. Else pass --header."
        )
    is_named = not names[0] or candidates("basket", names[:1])
    are_ids = not {row[0].lower() for row in body} <= _FLAGS
    has_ids = bool(reading.layout == "matrix" or is_named or are_ids)
    items = [None if key(name) in ("total", "grandtotal") else name or None for name in names]
    items[0] = None if has_ids else items[0]
    if twice := [name for name, n in Counter(items).items() if name and n > 1]:
        raise DataError(
            f"{label} has several columns named {twice[0][:40]!r}. "
            "Save the matrix with one row of item ids above it."
        )
    return given | {"items": items, "has_ids": has_ids, "above": above}

"""Any table in any dialect loads back equal, and no bytes crash the loader."""

import csv
import gzip
import io
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import stored

from cfsql import DataError

IDS = st.text("ab07 ,;|:'\"\\é用=[#", min_size=1, max_size=6).map(str.strip).filter(bool)


@pytest.mark.slow
@settings(max_examples=50)
@given(
    table=st.dictionaries(st.tuples(IDS, IDS), st.integers(0, 10), min_size=1, max_size=8),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    order=st.permutations(range(3)),
    title=st.sampled_from(["", "Sales export\n\n"]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_round_trip(db, table, delimiter, quoting, line_end, encoding, order, title, pack):
    rows = sorted((*pair, rating / 2) for pair, rating in table.items())
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=line_end)
    writer.writerows([row[at] for at in order] for row in [("User ID", "sku", "rating"), *rows])
    Path("input").write_bytes(pack((title + text.getvalue()).encode(encoding)))
    db.load("input")
    loaded = db.sql("select user_id, item_id, rating from ratings")
    assert sorted(loaded.itertuples(index=False, name=None)) == rows


PIECES = st.sampled_from(
    [
        *(b"user,item\n", b"1", b"2.0", b"a", b",", b"::", b"\t", b" ", b";", b'"', b"\n", b"\r"),
        *(
            b'{"user":',
            b'"item":',
            b"}",
            b"[",
            b"PAR1",
            b"\x1f\x8b",
            b"\xff\xfe",
            b"1e400",
            b"1/2/2020",
        ),
    ]
)


@pytest.mark.slow
@settings(max_examples=120)
@given(
    st.lists(PIECES | st.binary(max_size=2), max_size=25).map(b"".join)
    | st.lists(PIECES, max_size=40).map(b"".join),
    st.sampled_from([{}, {"skip_bad_rows": True}, {"layout": "lists"}]),
)
def test_any_bytes_load_or_get_a_clear_error(example, content, options):
    before = stored(example)
    Path("input").write_bytes(content)
    try:
        counts = example.load("input", **options)
    except DataError as error:
        assert "input" in str(error)
        assert stored(example) == before
    else:
        assert counts.ratings[0] == len(stored(example)) > 0

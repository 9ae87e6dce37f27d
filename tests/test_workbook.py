"""Results as xlsx, read back by two other libraries."""

from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
from openpyxl.utils.escape import unescape
from python_calamine import CalamineWorkbook
from support import cli, records

from cfsql import DataError

TEXTS = [
    *("007", "1e5", "12345678901234567891", "2024-01-31", "TRUE", "#N/A", " padded ", "用户 🎬"),
    *("=1+1", "{=A1}", "+1", "@A1", "https://example.com/a", "mailto:a@example.com"),
    *("a\x00b\x07\x1b[2J", "two\nlines\r\n", "_x000D_", "<b>&amp;", "<r><t>x</t></r>", "<r>&</r>"),
]


def rows(path="out.xlsx"):
    book = CalamineWorkbook.from_path(path)
    return book.get_sheet_by_index(0, load_merged_cells=False).to_python()


def test_the_command_writes_the_lists(example):
    cli("recommend", "itemcf", "--all", "--output", "out.xlsx")
    header, *found = rows()
    expected = records(example.recommend("itemcf", all=True).fillna({"title": ""}))
    assert [dict(zip(header, row, strict=True)) for row in found] == list(
        map(pytest.approx, expected)
    )


def test_text_stays_text(example):
    example.into("out.xlsx").sql('select unnest(?) as "=name"', [TEXTS])
    [cells] = openpyxl.load_workbook("out.xlsx").active.columns
    assert [unescape(cell.value) for cell in cells] == ["=name", *TEXTS]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_other_values_keep_their_type_or_become_text(example):
    values = {
        "42": 42,
        "1.25": 1.25,
        "true": True,
        "null": None,
        "9007199254740993": "9007199254740993",
        "'nan'::double": "nan",
        "date '2024-01-31'": datetime(2024, 1, 31),
        "date '1850-01-31'": "1850-01-31",
        "timestamptz '2024-01-31 12:30:00+02'": datetime(2024, 1, 31, 10, 30),
        "[1, 2]": "[1, 2]",
        "interval 1 day": "1 day",
    }
    example.into("out.xlsx").sql("select " + ", ".join(f"{one} as same" for one in values))
    [_, row] = openpyxl.load_workbook("out.xlsx").active.values
    assert list(row) == list(values.values())


@pytest.mark.parametrize("count", [0, 10_001])
def test_every_row_arrives_in_order(example, count):
    example.into("out.xlsx").sql(f"select range as n from range({count}) order by n desc")
    assert rows() == [["n"], *([n] for n in reversed(range(count)))]


@pytest.mark.parametrize(
    ("query", "words"),
    [("from range(1048576)", "1,048,575 rows"), ("select repeat('a', 32768) as t", "'t' has more")],
)
def test_what_a_sheet_cannot_hold_is_refused(example, query, words):
    Path("out.xlsx").write_text("old")
    with pytest.raises(DataError, match=words):
        example.into("out.xlsx").sql(query)
    assert Path("out.xlsx").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["cfsql.duckdb", "out.xlsx"]

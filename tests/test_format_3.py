"""A stored database of format 3 opens whole. Its fixtures are never written again."""

import gzip
import json
from pathlib import Path

import pytest
from support import ROOT, frame, records

import cfsql

FIXTURES = ROOT / "tests/fixtures"
TABLES = ("events", "items", "catalogue", "people", "item_neighbours", "recommendations", "notes")
MACROS = ("recommend('3')", "recommend_for(['1', '5'])", "similar_items('5')")
MODELS = ("tuned", "french", "learned")


def answers(db):
    found = {name: db.sql(f"select count(*) as size from {name}") for name in TABLES}
    found |= {call: db.sql(f"from {call}") for call in MACROS}
    found |= {name: db.recommend(name, 3, n=3) for name in MODELS}
    return {name: records(table) for name, table in found.items()}


def test_it_gives_the_recorded_answers_and_takes_a_load():
    Path("old.duckdb").write_bytes(gzip.decompress((FIXTURES / "format_3.duckdb.gz").read_bytes()))
    recorded = json.loads((FIXTURES / "format_3.json").read_text())
    with cfsql.connect("old.duckdb", threads=1) as db:
        assert answers(db) == {
            name: [pytest.approx(row) for row in rows] for name, rows in recorded.items()
        }
        assert dict(db.info().values)["fitted models"] == "itemcf, french, learned"
        db.load(frame([("new", "1")]), append=True)
        assert len(db.sql(f"from {MACROS[0]}")) == len(recorded[MACROS[0]]) > 0

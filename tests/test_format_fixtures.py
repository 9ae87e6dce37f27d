"""Stored databases of formats 3 and 4 open whole. Their fixtures are never written again."""

import gzip
import json
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT, frame, records

import cfsql

FIXTURES = ROOT / "tests/fixtures"
TABLES = ("events", "items", "catalogue", "people", "item_neighbours", "recommendations", "notes")
MACROS = ("recommend('3')", "recommend_for(['1', '5'])", "similar_items('5')")
MODELS = ("tuned", "french", "learned")


def opened(number):
    packed = (FIXTURES / f"format_{number}.duckdb.gz").read_bytes()
    Path("old.duckdb").write_bytes(gzip.decompress(packed))
    return cfsql.connect("old.duckdb", threads=1)


def recorded(number):
    answers = json.loads((FIXTURES / f"format_{number}.json").read_text())
    return {name: [pytest.approx(row) for row in rows] for name, rows in answers.items()}


def stored_answers(db):
    found = {name: db.sql(f"select count(*) as size from {name}") for name in TABLES}
    found |= {call: db.sql(f"from {call}") for call in MACROS}
    return {name: records(table) for name, table in found.items()}


def lists(db):
    return {name: records(db.recommend(name, 3, n=3)) for name in MODELS}


def test_format_3_keeps_its_tables_and_macros_through_the_migration():
    with opened(3) as db:
        expected = {name: recorded(3)[name] for name in (*TABLES, *MACROS)}
        assert stored_answers(db) == expected
        db.sql("select 1", write=True)
        assert stored_answers(db) == expected
        db.load(frame([("new", "1")]), append=True)
        assert records(db.sql(f"from {MACROS[0]}")) == expected[MACROS[0]]
        assert db.sql("from cfsql_meta where name = 'format_version'").value[0] == "4"


@pytest.mark.slow
def test_format_3_keeps_its_models_and_info_says_that_they_need_a_new_fit():
    with opened(3) as db:
        before = lists(db)
        assert [before[name] for name in MODELS[1:]] == [recorded(3)[name] for name in MODELS[1:]]
        # The tuned model has a trend, in which format 3's release counted a person's repeats.
        assert [row["item_id"] for row in before["tuned"]] == ["8", "0", "2"]
        assert dict(db.info().values)["fitted models"].count("(outdated)") == 3
        for name in MODELS[1:]:
            db.fit(name)
        assert dict(db.info().values)["fitted models"] == "itemcf (outdated), french, learned"
        assert lists(db) == before


def test_format_4_keeps_its_answers_corrections_targets_merges_and_erasures():
    def history(user):
        query = "select item_id, quantity from events where user_id = ? and basket_id = 'web'"
        return db.sql(query, [user]).values.tolist()

    with opened(4) as db:
        french = records(db.recommend("french", 3, n=3))
        assert stored_answers(db) | {"french": french} == recorded(4)
        facts = dict(db.info().values)
        assert facts["corrected kinds"] == "sample=look"
        assert facts["targets"] == str(Path("shop.sqlite").absolute())
        assert history("3") == [["5", 1]]
        rows = {"user": ["visitor", "7"], "item": "5", "basket": ["web", "old"], "quantity": 2}
        db.load(pd.DataFrame(rows).assign(time="2024-01-01"), append=True)
        assert history("3") == [["5", 2]]
        assert db.sql("from events where user_id in ('7', 'visitor')").empty

"""The catalogue keeps a file's columns, typed; side files become tables through the same reader."""

import json
from datetime import datetime
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from support import EXAMPLE, ROOT, frame, records, stored

import cfsql
from cfsql import DataError
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import EVENTS, LISTS

SHOP = '''sku,Title,price,stock,zip,organic,since,"the ""tags""",TITLE
10,Mug,2.5,3,01234,true,2024-01-31,a|b,x
20,1984,3,NA,12345,FALSE,,c,y
'''


def load(db, text, **options):
    Path("input").write_text(text)
    return db.load(catalogue="input", **options)


def types(db):
    return dict(db.sql("select column_name, column_type from (describe catalogue)").values)


def rows(db, columns="*"):
    found = db.sql(f"select {columns} from catalogue order by item_id")
    return [tuple(row.values()) for row in records(found)]


def test_columns_keep_their_names_and_get_cautious_types():
    with cfsql.connect("new.duckdb") as db:
        load(db, SHOP, columns="title=2")
        assert list(types(db))[:2] + list(types(db))[-2:] == [
            "item_id",
            "Title",
            'the "tags"',
            "TITLE_9",
        ]
        assert list(types(db).values())[2:7] == ["DOUBLE", "BIGINT", "VARCHAR", "BOOLEAN", "DATE"]
        assert rows(db) == [
            ("10", "Mug", 2.5, 3, "01234", True, datetime(2024, 1, 31), "a|b", "x"),
            ("20", "1984", 3, None, "12345", False, None, "c", "y"),
        ]
        assert db.sql("from items order by all").values.tolist() == [["10", "Mug"], ["20", "1984"]]


@pytest.mark.parametrize("kind", ["frame", "parquet", "json"])
def test_lists_stay_lists(db, kind):
    items = [{"id": 1, "tags": ["a", "b"], "price": 2.5}, {"id": 2, "tags": [], "price": None}]
    source = pd.DataFrame(items)
    if kind == "parquet":
        db.load(catalogue=source)
        db.into(source := "items.parquet").sql("from catalogue")
    elif kind == "json":
        Path(source := "items.json").write_text(json.dumps(items))
    db.load(catalogue=source)
    assert rows(db, "item_id, list_contains(tags, 'b'), price") == [
        ("1", True, 2.5),
        ("2", False, None),
    ]


def test_movielens_films_without_a_header(db):
    load(db, '1::Toy Story (1995)::Animation|Comedy\n2::"Big", The (1988)::Drama\n')
    assert rows(db, "title, genres") == [
        ("Toy Story (1995)", "Animation|Comedy"),
        ('"Big", The (1988)', "Drama"),
    ]


def test_the_samples_catalogue_has_its_titles(db):
    db.load(titles=ROOT / "data/movies.dat")
    titles = db.sql("from items order by all")
    db.load(catalogue=ROOT / "data/catalogue.csv")
    assert db.sql("select item_id, title from catalogue order by all").equals(titles)


def test_an_order_export_gives_each_items_last_row_with_its_usual_title(db, recorder):
    load(db, "StockCode;Description;Price\nA;Mug;1,5\nA;Mug;2,25\nA;damaged;0\nB;;4\n")
    assert rows(db) == [("A", "Mug", 2.25), ("B", None, 4)]
    assert any("2 rows that repeat their item" in note for note in recorder.notes)


def test_append_changes_only_the_files_rows_and_columns(example):
    load(example, SHOP)
    example.fit("itemcf")
    load(example, "sku,STOCK,zip,brand\n20,0.5,1.50,Acme\n30,7,2,\n", append=True)
    after = [("Mug", 3, "01234", None), ("1984", 0.5, "1.50", "Acme"), (None, 7, "2", None)]
    assert rows(example, "title, stock, zip, brand") == after
    with pytest.raises(DataError, match=r"does not fit.*lots"):
        load(example, "sku,stock\n10,lots\n", append=True)
    assert rows(example, "title, stock, zip, brand") == after
    assert stored(example) == EXAMPLE
    assert len(example.sql("from item_neighbours")) > 0


def test_titles_that_match_no_rated_item_get_a_warning(db, recorder):
    db.load(frame(EXAMPLE), catalogue=pd.DataFrame({"item": ["10", "99"], "price": [1, 2]}))
    assert not any("Warning" in note for note in recorder.notes)
    db.load(titles=pd.DataFrame({"item": ["tt10"], "title": ["Ten"]}))
    assert any("is in the ratings. Its ids are like 'tt10'" in note for note in recorder.notes)


def read(db, text, content, columns, **options):
    Path("side").write_text(text)
    workspace = db._workspace
    with workspace.command():
        name = workspace.reader.table(["side"], content, Reading(), **options)
        query = f"select {columns} from {name} order by position"
        return workspace.local.connection.execute(query).fetchall()


@pytest.mark.parametrize(
    ("role", "text"),
    [
        ("time", "user,item,date\na,x,01/02/2024\na,x,01/02/2024\n"),
        ("rating", "user,item,rating\na,x,good\na,x,\n"),
        ("rating", "user,item,rating,ratings\na,x,1,2\na,x,1,2\n"),
    ],
)
def test_an_optional_column_fails_a_side_file_only_if_it_is_needed(example, role, text):
    assert read(example, text, EVENTS, "item_id, rating, rated_at") == [("x", None, None)] * 2
    with pytest.raises(DataError, match=role):
        read(example, text, EVENTS, "item_id", needs={role})


def test_our_own_lists_read_back(db):
    db.load(frame([(f"@{user}", f"={item}") for user, item in EXAMPLE]))
    db.into("lists.csv").recommend("itemcf", all=True)
    lists = db.recommend("itemcf", all=True)[["user_id", "item_id", "rank"]]
    found = read(db, Path("lists.csv").read_text(), LISTS, "user_id, item_id, rank")
    assert found == list(lists.itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("id;a;b\n1;2,5;1.200\nTotal;2,5;1.200\n", (2.5, 1200)),
        ('id,a,b\n1,"1,250.75","1,200"\n', (1250.75, 1200)),
        ('id,a,b\n1,"3,17","1,200"\n', ("3,17", "1,200")),
        ("id,a,b\n1,007,12345678901234567\n", ("007", "12345678901234567")),
        ("id,a,b\n1,\uff12\uff0e\uff15,\uff10\uff17\n", (2.5, "\uff10\uff17")),
        ("id,a,b\n1,1 2,1.2.3\n", ("1 2", "1.2.3")),
    ],
)
def test_numbers_are_read_only_where_they_are_clear(db, text, values):
    load(db, text)
    assert rows(db, "a, b") == [values]


def test_people_are_stored_and_updated_like_the_catalogue(example):
    Path("people.csv").write_text("Customer ID,country,age\n1,FR,31\n2,DE,\n2,AT,40\n")
    example.load(people="people.csv")
    example.load(people=pd.DataFrame({"id": [1, 7], "age": [31.5, 20]}), append=True)
    example.load(frame(EXAMPLE))
    assert records(example.sql("from people order by user_id")) == [
        {"user_id": "1", "country": "FR", "age": 31.5},
        {"user_id": "2", "country": "AT", "age": 40},
        {"user_id": "7", "country": None, "age": 20},
    ]


@pytest.mark.parametrize("cell", ["\"['a', 'it\\'s']\"", '"[\'a\', ""it\'s""]"', "['a' \"it's\"]"])
def test_lists_as_python_prints_them(db, cell):
    load(db, f"id,tags\n1,{cell}\n2,[]\n")
    assert [list(tags) for (tags,) in rows(db, "tags")] == [["a", "it's"], []]


def parquet(query):
    duckdb.connect().sql(query).to_parquet("input.parquet")
    return "input.parquet"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1", "19.99"),
        ("1::bigint", "0.49::float"),
        ("1.5", "1234.567"),
        ("1::tinyint", "70000"),
        ("true", "5"),
        ("[1]", "[0.5]"),
        ("date '2024-01-01'", "timestamp_ns '2024-01-02 10:00:00'"),
    ],
)
def test_an_appended_value_widens_its_column(db, old, new):
    db.load(catalogue=parquet(f"select 1 as id, {old} as x"))
    db.load(catalogue=parquet(f"select 2 as id, {new} as x"), append=True)
    found = db.sql(f"select x = ({old}) as is_old, x = ({new}) as is_new from catalogue order by x")
    assert sorted(found.values.tolist()) == [[False, True], [True, False]]


def test_lists_and_text_with_bars_mix_in_an_append(db):
    load(db, 'id,a,b\n1,x|y,"[""x""]"\n')
    load(db, 'id,a,b\n1,"[""p"",""q""]",p|q\n', append=True)
    assert rows(db, "a, b = ['p', 'q']") == [("p|q", True)]


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (("01/02/2024", "31/01/2024"), datetime(2024, 2, 1)),
        (("1/2/2024 9:30", "1/31/2024 0:00"), datetime(2024, 1, 2, 9, 30)),
        (("1 Feb 2024", ""), datetime(2024, 2, 1)),
        (("2024/02/01", "2024/01/02"), datetime(2024, 2, 1)),
        (("01/02/2024", "03/04/2024"), "01/02/2024"),
    ],
)
def test_dates_are_read_where_day_and_month_are_clear(db, cells, first):
    load(db, "id,since\n1,{}\n2,{}\n".format(*cells))
    assert rows(db, "since")[0] == (first,)


def test_only_types_that_duckdb_1_0_knows_are_stored(db):
    zoned = "select 1 as id, '2024-07-01 10:00:00+02'::timestamptz_ns as since"
    db.load(catalogue=parquet(zoned))
    newer = "select 1 as id, ['10:00'::time_ns] as opens, 7::variant as anything"
    db.load(catalogue=parquet(newer), append=True)
    assert list(types(db).values())[1:] == ["TIMESTAMP WITH TIME ZONE", "TIME[]", "VARCHAR"]
    assert rows(db, "epoch(since), anything") == [(1_719_820_800, "7")]

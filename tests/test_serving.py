"""Reasons, similar items, new users, rules and freshness."""

from pathlib import Path

import duckdb
import pandas as pd
import pytest
from reference import Graph
from support import EXAMPLE, cli, clustered, frame

import cfsql
from cfsql import UnknownIdError

MODELS = [
    ("itemcf", {}),
    ("usercf", {"novelty": 0.4}),
    ("blend", {"gamma": 0.5, "mix": 0.3}),
    ("blend", {"damping": 1, "power": 2}),
]
ALL_MODELS = [*MODELS, ("popular", {}), ("random", {})]


@pytest.mark.sweep
@pytest.mark.parametrize(("model", "options"), MODELS)
def test_contributions_add_up_to_the_score(shop, model, options):
    lists = shop.recommend(model, user=[3, 4], **options).set_index(["user_id", "item_id"])
    reasons = shop.explain(model, user=[3, 4], **options)
    by_item = reasons.groupby(["user_id", "item_id"], sort=False).contribution
    assert list(by_item.sum().index) == list(lists.index)
    assert list(by_item.sum()) == pytest.approx(list(lists.score), rel=1e-12)
    assert all(part.round(11).is_monotonic_decreasing for _, part in by_item)


def test_reasons_name_the_items_or_users_behind_a_score(example):
    by_items = example.explain("itemcf", user=3, item=10, k=2)
    assert list(by_items.because_id) == ["20", "40"]
    assert list(by_items.contribution) == pytest.approx([2 / 3, 1 / 6**0.5])
    assert list(example.explain("usercf", user=2, item=30, k=2).because_id) == ["1", "3"]


def test_an_item_outside_the_list_can_be_explained(shop):
    last = shop.recommend("blend", user=3, n=40).iloc[-1]
    reasons = shop.explain("blend", user=3, item=last.item_id, n=1)
    assert reasons.contribution.sum() == pytest.approx(last.score)


@pytest.mark.parametrize("side", ["item", "user"])
def test_similar_equals_the_reference(shop, side):
    graph = Graph(clustered())
    expected = graph.neighbours(side, "5", k=10)
    table = shop.similar(**{side: 5})
    assert list(table.columns) == ["rank", "neighbour_id", "similarity", "in_common", "title"]
    assert list(table.neighbour_id) == [other for other, _ in expected]
    assert list(table.similarity) == pytest.approx([value for _, value in expected])
    sets = graph.sets[side]
    assert list(table.in_common) == [len(sets["5"] & sets[other]) for other, _ in expected]


def test_titles_lead_to_ids(sample):
    assert sample.similar(item="toy story").equals(sample.similar(item=1))
    assert sample.search("the matrix").item_id[0] == "2571"
    with pytest.raises(UnknownIdError, match=r"Did you mean 1 \(Toy Story \(1995\)\)"):
        sample.similar(item="Toy Stroy (1995)")


@pytest.mark.sweep
@pytest.mark.parametrize(("model", "options"), ALL_MODELS)
def test_rules_apply_before_the_cut(shop, model, options):
    def items(**rules):
        return list(shop.recommend(model, user=3, **options, **rules).item_id)

    top = items(n=12)
    assert len(top) == 12
    assert items(n=5) == top[:5]
    assert items(exclude=top[:2]) == top[2:]
    assert items(only=top[7:], exclude=[top[8]], n=3) == [top[7], top[9], top[10]]


def test_include_seen(example):
    assert list(example.recommend("itemcf", user=2, n=3, include_seen=True).item_id) == [
        "30",
        "40",
        "10",
    ]


@pytest.mark.parametrize(
    "text", ["30\n40\n", "sku\n30\n40\n", "note,Item ID\na,30\nb,40\n", "30.0\n40.0"]
)
def test_id_files_come_in_many_shapes(example, text):
    Path("ids.csv").write_text(text)
    assert list(example.recommend("popular", user=2, exclude="ids.csv").item_id) == ["50", "60"]


def test_an_empty_exclude_file_excludes_nothing(example):
    Path("ids.csv").write_text("item\n")
    assert len(example.recommend("popular", user=2, exclude="ids.csv")) == 4


@pytest.mark.slow
def test_id_files_take_reading_options(example):
    Path("ids.csv").write_bytes("réf;stock\n30;0\n40;0\n".encode("cp1252"))
    options = ("--exclude", "ids.csv", "--encoding", "cp1252", "--columns", "item=réf")
    lists = cli("recommend", "popular", "--user", 2, *options, "--format", "csv").stdout
    assert [line.split(",")[2] for line in lists.splitlines()[1:]] == ["50", "60"]


def test_excluded_items_are_not_taken_for_users(example):
    table = example.recommend("itemcf", all=True, exclude=[60], fallback="popular")
    assert set(table.user_id) == {"1", "2", "3", "4", "5"}


def test_a_file_of_users(example):
    Path("users.csv").write_text("customer\n4\n2\n")
    assert example.recommend("usercf", users="users.csv").equals(
        example.recommend("usercf", [2, 4])
    )


@pytest.mark.parametrize("fitted", [False, True])
def test_someone_new_with_a_users_items_gets_that_users_list(db, fitted):
    db.load(frame([(f"u{user}", item) for user, item in clustered()]))
    if fitted:
        db.fit("itemcf")
    history = [item for user, item in clustered() if user == "3"]
    new, known = db.recommend("itemcf", items=history), db.recommend("itemcf", user="u3")
    assert new.drop(columns="user_id").equals(known.drop(columns="user_id"))


@pytest.mark.parametrize("fitted", [False, True])
def test_someone_new_has_user_neighbours(example, fitted):
    if fitted:
        example.fit("usercf", k=2)
    table = example.recommend("usercf", items=[50, 60], k=2)
    assert list(table.item_id) == ["30", "10", "40"]
    assert list(table.score) == pytest.approx([2 / 6**0.5, 1 / 6**0.5, 1 / 6**0.5])


@pytest.mark.parametrize(("model", "options"), ALL_MODELS)
def test_every_model_serves_someone_new(shop, model, options):
    items = set(shop.recommend(model, items=[1, 5], **options).item_id)
    assert len(items - {"1", "5"}) == 10


def test_fallback_fills_lists_and_serves_strangers(example):
    with pytest.raises(UnknownIdError, match="'nobody'"):
        example.recommend("usercf", user=[1, "nobody"])
    table = example.recommend(
        "usercf", user=[1, "nobody"], k=2, n=2, fallback="popular", exclude=[10]
    )
    assert table[["user_id", "item_id", "fallback"]].values.tolist() == [
        ["1", "40", False],
        ["1", "50", True],
        ["nobody", "20", True],
        ["nobody", "30", True],
    ]


@pytest.mark.sweep
@pytest.mark.parametrize(("model", "options"), MODELS)
def test_stored_neighbours_are_used_and_change_nothing(shop, recorder, model, options):
    fresh = [shop.recommend(model, **whom, **options) for whom in ({"all": True}, {"user": 3})]
    shop.fit(model, **options)
    recorder.files.clear()
    assert shop.recommend(model, all=True, **options).equals(fresh[0])
    assert shop.recommend(model, user=3, **options).equals(fresh[1])
    assert "parts/kernel/similarities" not in recorder.files
    shop.recommend(model, user=3, shrink=1, **options)
    assert "parts/kernel/similarities" in recorder.files


def fresh_lists(pairs):
    with cfsql.connect() as db:
        db.load(frame(pairs))
        return db.recommend("blend", all=True)


@pytest.mark.slow
def test_append_gives_the_same_as_loading_everything(db):
    pairs = clustered()
    db.load(frame(pairs[::2]))
    db.fit("blend")
    db.load(frame(pairs[1::2]), append=True)
    assert db.recommend("blend", all=True).equals(fresh_lists(pairs))


def test_loading_a_file_again_changes_nothing(example):
    example.fit("itemcf")
    before = example.sql("from ratings order by all"), example.sql("from item_neighbours")
    for append in (True, False):
        example.load(frame(EXAMPLE), append=append)
        assert example.sql("from ratings order by all").equals(before[0])
        assert example.sql("from item_neighbours").equals(before[1])


def test_append_keeps_the_later_rating(db):
    def rated(*rows):
        return pd.DataFrame(rows, columns=["user", "item", "rating", "time"])

    db.load(rated(("a", "x", 1, 200), ("a", "y", 1, 200), ("a", "z", 1, 200)))
    db.load(rated(("a", "x", 2, 100), ("a", "y", 2, 200), ("a", "z", 2, 300)), append=True)
    assert list(db.sql("from ratings order by item_id").rating) == [1, 2, 2]


@pytest.mark.sweep
@pytest.mark.parametrize(
    "edit",
    [
        "delete from ratings where item_id = '20'",
        "update ratings set item_id = '60' where user_id = '2' and item_id = '10'",
        "insert into ratings values (1, 10, 1, null), (7, 60, 1, null), (null, 1, 1, null)",
        "delete from item_neighbours where item_id = '10'",
        "drop table user_neighbours",
    ],
)
def test_no_answer_is_stale_after_an_edit_in_the_shell(example, edit):
    example.fit("blend")
    with duckdb.connect("cfsql.duckdb") as shell:
        shell.execute(edit)
        pairs = shell.sql(
            "select user_id, item_id from ratings where user_id is not null"
        ).fetchall()
    assert example.recommend("blend", all=True).equals(fresh_lists(pairs))


def test_save_replaces_only_the_same_model_and_users(example):
    example.recommend("itemcf", all=True, n=2, save=True)
    example.recommend("popular", user=1, n=2, save=True)
    example.recommend("itemcf", user=1, n=1, save=True)
    counts = example.sql("select model, count(*) from recommendations group by all order by all")
    assert counts.values.tolist() == [["itemcf", 9], ["popular", 2]]

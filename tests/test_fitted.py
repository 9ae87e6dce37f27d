"""Fitted models: in the file, as macros and as snapshots. All give the answers of a fresh run."""

from concurrent.futures import ThreadPoolExecutor

import duckdb
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import clustered, frame, shop_log, shop_tags, tag_frame

import cfsql
from cfsql import DatabaseError, UnknownIdError, UsageError
from cfsql.engine.batched import BatchedBackend

BLEND = {"mix": "item=1,user=1,again=1,content=1", "window": 2, "recency": 1, "liked": 2}
MODELS = [
    ("itemcf", {"similarity": "bm25", "damping": 1}),
    ("usercf", {"weight": "count"}),
    ("blend", BLEND | {"trend": 1, "hop": 1}),
    ("trending", {}),
]
RULES = {"exclude": [2], "max_per": "tags=2", "where": "tags <> 'a'", "fallback": "trending"}
GRAPH = {
    "parts/data/numbers",
    "parts/data/pairs",
    "parts/kernel/event_values",
    "engine/packed_links",
}


@pytest.fixture
def filed(recorder):
    with cfsql.connect("shop.duckdb", verbose=recorder) as db:
        db.load(pd.DataFrame(shop_log(4)), catalogue=tag_frame(shop_tags(4)).assign(stock=1))
        yield db


@pytest.mark.sweep
@pytest.mark.parametrize(("model", "options"), MODELS)
def test_fit_and_snapshot_change_no_answer(filed, recorder, model, options):
    calls = [{"user": 3, "reasons": True}, {"items": [1, 5]}, {"user": [3, 99], **RULES}]
    fresh = [filed.recommend(model, **call, **options) for call in calls]
    filed.fit(model, **options)
    recorder.files.clear()
    for call, expected in list(zip(calls, fresh, strict=True))[:2]:
        assert_frame_equal(filed.recommend(model, **call, **options), expected, check_exact=True)
    assert not {"engine/packed_links", "parts/data/heat"} & set(recorder.files)
    with filed.snapshot(model, **options) as snapshot:
        for call, expected in zip(calls, fresh, strict=True):
            assert_frame_equal(snapshot.recommend(**call), expected, check_exact=True)


def test_calls_after_fit_neither_rebuild_the_graph_nor_scan_the_ratings(
    filed, recorder, monkeypatch
):
    fresh = [filed.similar(item=3), filed.explain("itemcf", user=3)]
    filed.fit("itemcf")
    filed.recommend("itemcf", user=3, save=True)
    recorder.files.clear()
    monkeypatch.setattr("cfsql.store.fingerprints.Fingerprints._source", None)
    assert filed.similar(item=3).equals(fresh[0])
    assert filed.explain("itemcf", user=3).equals(fresh[1])
    assert not GRAPH & set(recorder.files)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "edit"),
    [
        ({"liked": 3}, "update ratings set rating = 6 - rating"),
        ({"window": 1}, "update ratings set rated_at = timestamp '2020-01-01' where item_id = '3'"),
        ({"weight": "count"}, "delete from ratings where item_id = '3'"),
        ({"mix": "item=1,content=1"}, "update catalogue set tags = 'z' where item_id < '5'"),
    ],
)
def test_an_edit_in_the_shell_outdates_what_depends_on_it(filed, options, edit):
    filed.fit("blend", **options)
    before = filed.recommend("blend", all=True, **options)
    with duckdb.connect("shop.duckdb") as shell:
        shell.execute(edit)
    after = filed.recommend("blend", all=True, **options)
    assert not after.equals(before)
    drops = "drop schema cfsql_fit cascade; drop table item_neighbours"
    filed.sql(drops, write=True)
    assert filed.recommend("blend", all=True, **options).equals(after)


@pytest.mark.slow
def test_new_stock_outdates_nothing_and_new_tags_only_content(filed, recorder):
    filed.fit("itemcf")
    filed.fit("content")
    filed.load(catalogue=tag_frame(shop_tags(4)).assign(stock=0))
    assert dict(filed.info().values)["fitted models"] == "itemcf, content"
    filed.load(catalogue=tag_frame(shop_tags(5, items=20)))
    assert dict(filed.info().values)["fitted models"] == "itemcf, content (outdated)"


def test_fit_stores_nothing_if_the_data_changes_meanwhile(filed, monkeypatch):
    writing = filed._workspace.store.file.writing

    def after_a_load():
        filed._workspace.store.file.release()
        with cfsql.connect("shop.duckdb") as other:
            other.load(frame([("new", "1")]), append=True)
        return writing()

    monkeypatch.setattr(filed._workspace.store.file, "writing", after_a_load)
    with pytest.raises(DatabaseError, match="changed while fit"):
        filed.fit("itemcf")
    assert dict(filed.info().values)["item neighbours"] == "not fitted"


@pytest.mark.parametrize(
    "options", [{}, {"k": 3, "event_weights": {"buy": 3, "it's": 1}, "recency": 1}]
)
def test_macros_answer_in_any_client(filed, options):
    filed.fit("itemcf", **options)
    expected = {
        "recommend('3')": filed.recommend("itemcf", user=3, **options),
        "recommend(3, n := 2)": filed.recommend("itemcf", user=3, n=2, **options),
        "recommend_for(['1', '5'])": filed.recommend("itemcf", items=[1, 5], **options),
        "similar_items('5', n := 3)": filed.similar(item=5, n=3, **options),
    }
    with duckdb.connect("shop.duckdb", read_only=True) as client:
        for call, table in expected.items():
            assert_frame_equal(client.sql(f"from {call}").df(), table, check_exact=True)
        comments = "select comment from duckdb_functions() where database_name = 'shop'"
        assert [bool(text) for (text,) in client.sql(comments).fetchall()] == [True] * 3


def test_a_users_own_macro_is_left_alone(filed):
    filed.sql("create macro recommend(who) as table select 'mine' as whose", write=True)
    filed.fit("itemcf")
    filed.load(frame(clustered()))
    assert filed.sql("from recommend(1)").whose[0] == "mine"


@pytest.mark.slow
def test_a_snapshot_holds_no_lock_and_swaps_between_calls(filed):
    snapshot, old = filed.snapshot("itemcf"), filed.recommend("itemcf", user=3)
    assert snapshot.similar(item=5).equals(filed.similar(item=5))
    assert not snapshot.refresh()
    filed.load(frame(clustered()))
    new = filed.recommend("itemcf", user=3)
    filed.close()
    assert snapshot.is_stale
    assert snapshot.recommend(3).equals(old)
    with ThreadPoolExecutor(4) as pool:
        swap = pool.submit(snapshot.refresh)
        answers = list(pool.map(snapshot.recommend, [3] * 40))
    assert swap.result()
    assert all(answer.equals(old) or answer.equals(new) for answer in answers)
    assert snapshot.recommend(3).equals(new)


@pytest.mark.slow
def test_threads_get_their_own_answers_and_nothing_grows(shop):
    snapshot, everyone = shop.snapshot("usercf"), shop.recommend("usercf", all=True)
    tables = "select count(*) from duckdb_tables()"
    before = snapshot._version.data._engine.value(tables)
    with ThreadPoolExecutor(4) as pool:
        answers = pd.concat(pool.map(snapshot.recommend, range(60)), ignore_index=True)
    assert answers.equals(everyone)
    assert snapshot._version.data._engine.value(tables) == before


def test_a_snapshot_explains_wrong_calls(shop):
    with shop.snapshot("itemcf") as snapshot:
        for call in ({"user": "nobody"}, {"user": [1, "nobody"]}, {"items": ["nothing"]}):
            with pytest.raises(UnknownIdError):
                snapshot.recommend(**call)
        with pytest.raises(UnknownIdError):
            snapshot.similar("nothing")
    with pytest.raises(UsageError, match="closed"):
        snapshot.recommend(1)


def test_rounds_of_staged_neighbours_change_no_list(monkeypatch):
    made, replace = [], BatchedBackend._replace

    def noted(backend, table, *arguments):
        made.append(table)
        replace(backend, table, *arguments)

    monkeypatch.setattr(BatchedBackend, "_replace", noted)
    with cfsql.connect(batch_size=400) as db:
        db.load(frame(clustered()))
        whole = db.recommend("itemcf", all=True, k=5)
        assert not any("_stage_" in table for table in made)
        monkeypatch.setattr("cfsql.engine.resources.Resources.entries_in_memory", 100)
        assert db.recommend("itemcf", all=True, k=5).equals(whole)
        assert any("_stage_" in table for table in made)


@pytest.mark.slow
def test_small_batches_change_no_reason_filler_or_stored_neighbour():
    answers = []
    for batch_size in (None, 900):
        with cfsql.connect(batch_size=batch_size) as db:
            db.load(frame(clustered()))
            db.fit("blend", k=5)
            tables = [db.sql(f"from {side}_neighbours") for side in ("item", "user")]
            tables += [db.explain("blend", user=range(60), k=5, n=3)]
            tables += [
                db.recommend("itemcf", all=True, k=2, n=12, fallback="popular", reasons=True)
            ]
            answers.append("".join(table.to_csv() for table in tables))
    assert answers[0] == answers[1]

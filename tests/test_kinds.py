"""`load` says how it took each kind of event, and `--kinds` corrects that for good."""

from pathlib import Path

import pandas as pd
import pytest
from support import EXAMPLE, frame

import cfsql
from cfsql import DatabaseError, DataError, UsageError

LOG = pd.DataFrame(
    [
        ("ann", "mug", "purchase", 2),
        ("ann", "tea", "Sample", None),
        ("bob", "mug", "purchase", 1),
        ("bob", "tea", "purchase", 1),
        ("bob", "tea", "view", None),
        ("eve", "pot", "purchase", -1),
    ],
    columns=["user", "item", "event", "quantity"],
)
TAKEN = (
    "purchase as sale (3), purchase with a negative quantity as undo (1), sample as {} (1), "
    "view as look (1)"
)


def facts(db):
    return dict(db.info().values)


def baskets(column):
    return pd.DataFrame({"user": ["ann", "bob"], "item": "mug", column: [f"{column}1", "x"]})


def test_load_and_info_say_how_each_kind_was_taken(db, recorder):
    db.load(frame(EXAMPLE))
    assert not any("Took" in note for note in recorder.notes)
    db.load(LOG)
    assert any(note.startswith(f"Took {TAKEN.format('choice')}.") for note in recorder.notes)
    assert facts(db)["kinds"] == TAKEN.format("choice")


@pytest.mark.slow
def test_a_correction_needs_no_file_and_outlasts_a_new_export(db, recorder):
    db.load(LOG)
    db.fit("itemcf")
    assert list(db.recommend("itemcf", "ann").item_id) == []
    db.load(kinds="SAMPLE=look,smaple=look")
    assert "No event is of the kind smaple yet." in recorder.notes
    assert facts(db)["item neighbours"] == "not fitted"
    db.load(LOG, kinds={"smaple": None})
    assert facts(db)["kinds"] == TAKEN.format("look")
    assert facts(db)["corrected kinds"] == "sample=look"
    assert list(db.recommend("itemcf", "ann").item_id) == ["tea"]
    db.load(kinds="sample=")
    assert facts(db)["kinds"] == TAKEN.format("choice")


def test_a_wrong_correction_changes_nothing():
    with cfsql.connect("shop.duckdb") as db:
        with pytest.raises(UsageError, match="meaning of view"):
            db.load(LOG, kinds="view=glance")
        with pytest.raises(DatabaseError, match="There is no database"):
            db.load(kinds="view=choice")
    assert not list(Path().iterdir())


def test_a_session_is_no_order(db):
    db.load(baskets("session_id"))
    assert facts(db)["kinds"] == "unnamed-basket as choice (2)"
    with pytest.raises(DataError, match="--kinds unnamed-basket=choice"):
        db.load(baskets("order_id"), append=True)
    db.load(baskets("order_id"))
    assert facts(db)["kinds"] == "unnamed-basket as sale (2)"
    db.load(baskets("session_id"), kinds="unnamed-basket=look")
    assert facts(db)["kinds"] == "unnamed-basket as look (2)"


@pytest.mark.slow
def test_a_return_of_a_known_pair_outdates_the_fit_of_a_plain_log(shop):
    shop.fit("itemcf")
    pair = shop.sql("select user_id, item_id from ratings limit 1")
    shop.load(pair.assign(rating=3), append=True)
    assert (facts(shop)["fitted models"], facts(shop)["item neighbours"]) == (
        "itemcf",
        "itemcf --k 80",
    )
    shop.load(pair.assign(event="return"), append=True)
    assert facts(shop)["fitted models"] == "itemcf (outdated)"
    assert facts(shop)["item neighbours"] == "not fitted"

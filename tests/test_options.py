"""Each option is declared once."""

import json
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli

from cfsql import UsageError
from cfsql.engine import sqlfiles
from cfsql.parts import PARTS
from cfsql.ranking.model import PART_OPTIONS, as_json, built_in, restored

SOME = {
    "k": st.sampled_from([5, 80]),
    "similarity": st.sampled_from(["cosine", "rp3"]),
    "alpha": st.sampled_from([0.5, 1]),
    "weight": st.sampled_from(["one", "count"]),
    "recency": st.sampled_from([0, 0.5]),
}
SIDE = st.fixed_dictionaries({}, optional=SOME)
OPTIONS = st.fixed_dictionaries(
    {"mix": st.dictionaries(st.sampled_from(list(PARTS)), st.sampled_from([0.3, 2]), min_size=1)},
    optional=SOME
    | {"user_side": SIDE, "again_side": SIDE, "content_side": SIDE, "window": st.just(3)}
    | {"backward": st.just(0.1), "attributes": st.just("a,b"), "event_weights": st.just("buy=2")},
)


@given(OPTIONS)
def test_a_model_is_saved_whole(options):
    model = built_in("blend", options)
    assert restored("blend", json.loads(as_json(model))).parts == model.parts


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [
        ("popular", {"similarity": "bm25"}, "--similarity has no effect on popular."),
        ("itemcf", {"mix": 0.2}, "--mix has no effect on itemcf."),
        ("itemcf", {"user_side": "k=3"}, "--user-side has no effect on itemcf."),
        ("itemcf", {"distance": 1}, "--distance has no effect without --window."),
        ("usercf", {"half_life": 1}, "--half-life has no effect without --trend."),
    ],
)
def test_an_idle_option_gets_a_note(shop, recorder, model, options, words):
    shop.recommend(model, user=1, **options)
    assert words in recorder.notes
    recorder.notes.clear()
    shop.recommend("blend", user=1, similarity="bm25", mix=0.2, user_side="k=3")
    assert not recorder.notes


@pytest.mark.parametrize(
    "options",
    [{"normalize": "no"}, {"include_seen": "no"}, {"k": 2.5}, {"mix": "cat=1"}, {"kk": 1}],
)
def test_a_wrong_value_is_refused(db, options):
    with pytest.raises(UsageError):
        db.recommend("blend", user=1, **options)


def test_an_option_given_twice_gets_a_note(example):
    done = cli(
        "recommend", "itemcf", "--user", 1, "--user", 2, "--n", 5, "--n=1", "--format", "csv"
    )
    assert done.stderr == "--n is given twice; the last counts.\n"
    assert len(done.stdout.splitlines()) == 3


def test_help_has_headings_with_the_everyday_first():
    shown = cli("recommend", "--help-all").stdout
    headings = [line for line in shown.splitlines() if line[:1].isupper() and line.endswith(":")]
    assert headings[:2] == ["Arguments:", "Everyday:"]
    assert shown.index("--user ID") < shown.index("What a list may hold") < shown.index("--alpha")
    assert not {"vias", "edges", "degree"} & set(shown.split())
    brief = cli("recommend", "--help").stdout
    assert "--help-all` explains" in brief and "--alpha X" not in brief
    assert set(re.findall(r"--[\w-]+", shown)) == set(re.findall(r"--[\w-]+", brief))


@pytest.mark.slow
def test_a_new_similarity_is_one_file(tmp_path):
    folder = tmp_path / "sql"
    subprocess.run(["cp", "-r", sqlfiles.SQL_FOLDER, folder], check=True)
    dice = "create macro divisor(x, y, overlap) as (x + y) / 2;"
    (folder / "measures/dice.sql").write_text(dice)
    script = """if True:
        import pathlib, pandas, cfsql.engine.sqlfiles
        cfsql.engine.sqlfiles.SQL_FOLDER = pathlib.Path("sql")
        db = cfsql.connect()
        db.load(pandas.DataFrame({"user": [1, 1, 2, 3], "item": ["a", "b", "a", "a"]}))
        print(db.similar(item="a", similarity="dice").similarity[0])
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "0.5\n"
    assert "dice" not in PART_OPTIONS["similarity"].choices

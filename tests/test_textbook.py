"""sql/itemcf.sql, usercf.sql and metrics.sql are the specification of the engine."""

import subprocess

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from reference import draw
from support import BIN, ROOT, cli, frame, pair_sets, write_pairs


def textbook(db, name, **variables):
    settings = "".join(f"set variable {name} = {value};" for name, value in variables.items())
    return db.sql(settings + (ROOT / f"sql/{name}.sql").read_text())


def assert_same(ours, theirs):
    ours = ours[theirs.columns].reset_index(drop=True)
    assert_frame_equal(ours, theirs, check_dtype=False, rtol=1e-12)


@pytest.mark.parametrize("model", ["itemcf", "usercf"])
@settings(max_examples=12)
@given(pair_sets(), st.integers(1, 5), st.integers(1, 5))
def test_lists(db, model, pairs, k, n):
    db.load(frame(pairs))
    ours = db.recommend(model, all=True, k=k, n=n).sort_values(["user_id", "rank"])
    assert_same(ours, textbook(db, model, k=k, n=n))


@pytest.mark.slow
@settings(max_examples=10)
@given(pair_sets(), st.integers(1, 5), st.integers(0, 99))
def test_metrics(db, pairs, k, seed):
    assume(0 < sum(draw(seed, *pair) < 0.3 for pair in pairs) < len(pairs))
    db.load(frame(pairs))
    ours = db.evaluate("itemcf", k=k, n=3, fraction=0.3, seed=seed)
    assume(ours.precision.notna().all())
    assert_same(ours, textbook(db, "metrics", k=k, n=3, fraction=0.3, seed=seed))


def test_one_read_in_the_shell_has_the_defaults_of_the_command():
    def shell(script):
        command = [BIN / "duckdb", "-bail", "-csv", "-noheader", "-readonly", "cfsql.duckdb"]
        lines = subprocess.check_output(command, input=script, text=True).splitlines()
        return [line.split(",") for line in lines]

    cli(
        "load",
        write_pairs(
            "ratings.csv", [(u, i) for u in range(110) for i in range(110) if (u * i + u) % 13 < 2]
        ),
    )
    for model in ("itemcf", "usercf"):
        rows = shell(f"set variable user_id = 42;\n.read {ROOT}/sql/{model}.sql\n")
        ours = cli("recommend", model, "--user", 42, "--format", "csv").stdout.splitlines()[1:]
        assert [row[:3] for row in rows] == [line.split(",")[:3] for line in ours]
        assert float(rows[0][3]) == pytest.approx(float(ours[0].split(",")[3]))
    [row] = shell(f".read {ROOT}/sql/metrics.sql\n")
    ours = cli("eval", "itemcf", "--format", "csv").stdout.splitlines()[1].split(",")[4:8]
    assert list(map(float, row)) == pytest.approx(list(map(float, ours)))

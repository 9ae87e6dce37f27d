"""Small data sets and helpers that several test files share."""

import random
import subprocess
import sys
from pathlib import Path

import forked
import pandas as pd
import pytest
from hypothesis import strategies as st
from reference_log import Event

from cfsql.engine.reporter import Reporter

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
SAMPLE, SAMPLE_TITLES = ROOT / "data/rating.dat", ROOT / "data/movies.dat"

_HISTORIES = {1: (10, 20, 30), 2: (10, 20), 3: (20, 30, 40), 4: (10, 40, 50), 5: (30, 50, 60)}
EXAMPLE = [(str(user), str(item)) for user, items in _HISTORIES.items() for item in items]
EXAMPLE_TEST = [("1", "40"), ("2", "30"), ("2", "60"), ("3", "50"), ("9", "10")]

_ID_POOLS = st.sampled_from(
    [
        ["1", "2", "3", "9", "10", "11", "007", "7", "-4", "12345678901234567891"],
        ["1", "2", "10", "a", "B", "é", "用户", "o'b", "x y"],
    ]
)


@st.composite
def pair_sets(draw):
    """Few ids, so that ties are everywhere."""
    pair = st.tuples(st.sampled_from(draw(_ID_POOLS)), st.sampled_from(draw(_ID_POOLS)))
    return sorted(draw(st.sets(pair, min_size=8, max_size=45)))


def clustered(users=60, items=40, seed=0):
    """Users who mostly keep to one of four groups of items."""
    chance = random.Random(seed)
    return sorted(
        {
            (
                str(user),
                str(chance.randrange(items // 4) * 4 + (user + (chance.random() < 0.2)) % 4),
            )
            for user in range(users)
            for _ in range(8)
        }
    )


def frame(pairs):
    return pd.DataFrame(pairs, columns=["user", "item"])


def records(table):
    """A DataFrame's rows, with None for whatever is missing."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def write_pairs(path, pairs):
    frame(pairs).to_csv(path, index=False)
    return path


def stored(db):
    return sorted(db.sql("select user_id, item_id from ratings").itertuples(index=False, name=None))


def cli(*arguments, status=0, **options):
    """Runs the installed command, which must end with this status and without a traceback."""
    words = [*map(str, arguments)]
    if options.keys() <= {"env"}:
        done = forked.run(words, **options)
    else:
        done = subprocess.run([BIN / "cfsql", *words], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    assert "Unexpected" not in done.stderr
    return done


class Recorder(Reporter):
    """Keeps the notes, and the names of the SQL files that ran."""

    def __init__(self):
        self.notes, self.files = [], []

    def note(self, text):
        self.notes.append(text)

    def sql(self, name, text, parameters, seconds):
        self.files.append(name)


def shop_log(seed, users=9, items=12, baskets=34):
    """Orders with repeats, returns, ratings, kinds of event, and some guests."""
    chance, events = random.Random(seed), []
    for basket in range(baskets):
        user = None if chance.random() < 0.1 else str(chance.randrange(users) + 1)
        time = 1_700_000_000 + chance.randrange(40) * 43_200
        for item in chance.sample(range(1, items + 1), chance.randint(1, 3)):
            kind, quantity = chance.choice(["view", "buy"]), chance.choice([1, 1, 1, 2, 5, -1])
            rating = chance.randint(1, 5)
            events.append(Event(user, str(item), rating, time, f"b{basket}", kind, quantity))
    return events


def shop_tags(seed, items=14):
    """For two more items than `shop_log` has."""
    chance = random.Random(seed)
    return {str(n): set(chance.sample("abcde", chance.randint(1, 3))) for n in range(1, items + 1)}


def tag_frame(tags):
    return pd.DataFrame(
        [(i, "|".join(sorted(t))) for i, t in tags.items()], columns=["item", "tags"]
    )


def assert_lists(table, expected):
    rows = [
        (u, at, item, s) for u, best in expected.items() for at, (item, s) in enumerate(best, 1)
    ]
    assert list(zip(table.user_id, table["rank"], table.item_id, strict=True)) == [
        row[:3] for row in rows
    ]
    assert list(table.score) == pytest.approx([row[3] for row in rows], rel=1e-9, abs=1e-14)

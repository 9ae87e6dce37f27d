"""Small data sets and helpers that several test files share."""

import random
import subprocess
import sys
from pathlib import Path

import pandas as pd
from hypothesis import strategies as st

from cfsql.report import Reporter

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
    command = [BIN / "cfsql", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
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

"""Helpers for the tests of the reader."""

from pathlib import Path

import pandas as pd
import pytest


def load(db, content, **options):
    """Loads a DataFrame, or text or bytes as the file `input`."""
    if isinstance(content, pd.DataFrame):
        return db.load(content, **options)
    Path("input").write_bytes(content if isinstance(content, bytes) else content.encode())
    return db.load("input", **options)


def variations(names, cases, **options):
    """Like `parametrize`, but each case costs a load, so only every fourth is a quick test."""
    marked = [
        pytest.param(
            *([case] if isinstance(names, str) else case), marks=pytest.mark.slow if at % 4 else ()
        )
        for at, case in enumerate(cases)
    ]
    return pytest.mark.parametrize(names, marked, **options)

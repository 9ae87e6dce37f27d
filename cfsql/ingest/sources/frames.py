"""Prepares a pandas DataFrame, whose mixed columns DuckDB would type by a sample of their rows."""

import json
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype, is_list_like

from cfsql.ingest.roles import candidates
from cfsql.ingest.sources.opened import Opened, Opener


def opened(opener: Opener, frame: pd.DataFrame) -> Opened:
    """An index that has a name, or the users of a pivot table, is read as the last columns."""
    names = [str(name) for name in frame.columns]
    columns = [frame.iloc[:, at] for at in range(len(names))]
    is_pivot = frame.index.inferred_type == "string" and all(map(str.isdecimal, names))
    for at, name in enumerate(frame.index.names):
        if (name is not None or is_pivot) and str(name) not in names:
            names.append(str(name or ""))
            columns.append(frame.index.get_level_values(at).to_series())
    readable = {f"c{at}": _readable(one).reset_index(drop=True) for at, one in enumerate(columns)}
    mixed = {at: column for at, column in enumerate(columns, 1) if _is_mixed(column)}
    return Opened(
        "The DataFrame",
        names,
        "relation",
        relation=opener.engine.connection.from_df(pd.DataFrame(readable, copy=False)),
        typed=set(range(1, len(names) + 1)) - mixed.keys(),
        nested={at for at, column in mixed.items() if any(map(is_list_like, column))},
    )


def matrix_text(frame: pd.DataFrame, has_users: bool) -> str:
    """CSV, with the index in front if that is where the users are."""
    names = [_as_text(name) or "" for name in frame.columns.get_level_values(-1)]
    is_counter = frame.index.name is None and frame.index.inferred_type == "integer"
    first_is_id = candidates("user", names[:1]) or infer_dtype(frame.iloc[:, 0]) == "string"
    has_index = not is_counter or (has_users and not first_is_id)
    return frame.to_csv(header=names, index=has_index, index_label="", lineterminator="\n")


def _is_mixed(column: "pd.Series[Any]") -> bool:
    return column.dtype == object and infer_dtype(column) != "string"


def _readable(column: "pd.Series[Any]") -> "pd.Series[Any]":
    if isinstance(column.dtype, pd.PeriodDtype):
        return pd.Series(column.dt.start_time)
    if isinstance(column.dtype, pd.CategoricalDtype | pd.IntervalDtype | pd.SparseDtype):
        column = column.astype(object)
    if _is_mixed(column) or column.dtype in ("float16", "complex64", "complex128"):
        return pd.Series([_as_text(cell) for cell in column], dtype="string")
    return column.astype("string") if column.dtype == object else column


def _as_text(cell: Any) -> str | None:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if is_list_like(cell):
        return json.dumps(cell if isinstance(cell, dict) else list(cell), default=str)
    if pd.isna(cell):
        return None
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53
    return str(int(cell) if is_whole else cell)

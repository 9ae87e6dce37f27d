"""The answer of `status`, for a terminal."""

from cfsql.engine.answer import Answer
from cfsql.output import tables
from cfsql.output.terminal import inert


def show(answer: Answer) -> None:
    """Messages and options are too long for a table's cell, so they follow as lines."""
    [(published_at, nights, placements)] = answer.relation.select(
        "published_at, nights, placements"
    ).fetchall()
    if nights:
        _table(answer, "nights", without="message")
    for night in nights:
        if night["outcome"] != "published" and night["message"]:
            print(inert(f"Night {night['night']}: {' '.join(night['message'].split())}"))
    if not placements:
        return
    print(f"\nThe site serves the publication of {published_at[:19]} UTC.\n")
    _table(answer, "placements", without="model, tuned, options")
    print()
    for one in (one for one in placements if one["model"]):
        tuned = f", tuned on {one['tuned']}" if one["tuned"] else ""
        print(inert(f"{one['placement']}: {one['model']}{tuned}"))
        if one["options"]:
            print(inert(f"    {one['options']}"))


def _table(answer: Answer, column: str, without: str) -> None:
    rows = answer.relation.select(f"unnest({column}, recursive := true)")
    tables.plain(Answer(answer.connection, rows.select(f"* exclude ({without})")))

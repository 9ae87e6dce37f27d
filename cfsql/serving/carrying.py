"""Carrying placements over from the served publication into a draft, which numbers ids anew.

A row whose user or item the draft no longer has is left out.
"""

from collections.abc import Sequence

from cfsql.serving import schema
from cfsql.serving.schema import Table
from cfsql.serving.target import Draft


def carry(draft: Draft, placement_nos: Sequence[int]) -> None:
    for side in ("user", "item"):
        with draft.step() as session:
            session.run(f"{draft.scratch}{side}_numbers (old_no integer primary key, new_no int)")
            session.run(
                f"insert into {draft.new}{side}_numbers "
                f"select earlier.{side}_no, later.{side}_no from {draft.old}{side}s as earlier "
                f"inner join {draft.new}{side}s as later using ({side}_id) order by 1"
            )
    for table in schema.published().values():
        for number in () if table.is_shared else placement_nos:
            _copy(draft, table, number)
    with draft.step() as session:
        for name in schema.SCRATCH_TABLES:
            session.run(f"drop table {draft.new}{name}")


def _copy(draft: Draft, table: Table, placement_no: int) -> None:
    sides = dict.fromkeys(table.item_columns, "item")
    sides |= {"user_no": "user"} if "user_no" in table.columns else {}
    cells = [f"by_{one}.new_no" if one in sides else f"earlier.{one}" for one in table.columns]
    # A left join keeps SQLite to the order of the old rows, which is nearly that of the new.
    joins = [
        f"left join {draft.new}{side}_numbers as by_{one} on earlier.{one} = by_{one}.old_no"
        for one, side in sides.items()
    ]
    # A number that may be null only adds to its row, which stays without it.
    found = [f"and by_{one}.new_no is not null" for one in sides if one not in table.nullable]
    statement = (
        f"insert into {draft.new}{table.name} select {', '.join(cells)} "
        f"from {draft.old}{table.name} as earlier {' '.join(joins)} "
        f"where earlier.placement_no = $number {' '.join(found)}"
    )
    key = next((one for one in table.key[1:2] if one.endswith("_no")), "placement_no")
    for first, last in draft.slices(table.name, key, placement_no):
        with draft.step() as session:
            sliced = f"{statement} and earlier.{key} between $first and $last"
            session.run(sliced, number=placement_no, first=first, last=last)

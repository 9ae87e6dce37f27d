"""`--worth`: weighs hits by a column of the catalogue."""

from cfsql.engine.plan import Relation, column, step
from cfsql.errors import DataError
from cfsql.parts.catalogue import required
from cfsql.workspace.base import Data


def worths(data: Data, name: str) -> Relation:
    """(item_id, worth), for the items that have a value."""
    catalogue = required(data.catalogue(), "--worth")
    found = next((one for one in catalogue.is_text if one.casefold() == name.casefold()), None)
    if found is None:
        raise DataError(f"--worth: the catalogue has no column {name!r}. {catalogue.choices}")
    values = step("tasks/evaluate/worths", catalogue=catalogue.rows(found), cell=column(found))
    if odd := data.backend.rows(step("tasks/evaluate/odd_worth", worths=values)):
        raise DataError(
            f"--worth needs plain numbers such as 3.50, but the {found} of item "
            f"{odd[0]['item_id']!r} is {odd[0]['given']!r}. Choose another column, or correct "
            "the catalogue and load it again."
        )
    return values.without("given")

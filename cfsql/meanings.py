"""The names in sql/meanings.sql, for the layers that check or print them."""

MEANINGS = ("sale", "choice", "look", "undo", "refusal", "impression")

# The kinds of the rows that name none.
UNNAMED = "unnamed"
UNNAMED_WITH_QUANTITY = "unnamed-quantity"
UNNAMED_WITH_BASKET = "unnamed-basket"

-- For --boost: each item's factor. An item without one, or without a row in the catalogue, has 1.
-- Input:  items, catalogue; $boost, an expression that cfsql has parsed and checked
-- Output: factors (item_no, factor)
with stated as (
    select item_id, cast($boost as double) as factor from catalogue
)

select items.number as item_no, coalesce(max(stated.factor), 1) as factor
from items
left join stated on items.id = stated.item_id
group by items.number;

-- The ranks on each shelf.
-- Input:  shelves, attributes, line
-- Output: shelved, as in live/published.sql
select shelves.shelf_no, line.rank
from attributes
inner join shelves on attributes.name = shelves.name and attributes.value = shelves.value
inner join line on attributes.item_no = line.item_no;

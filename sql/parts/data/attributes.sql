-- The attributes of the numbered items.
-- Input:  cell_values, items
-- Output: attributes (item_no, attribute, cap)
select distinct
    items.number as item_no,
    cell_values.attribute,
    cell_values.cap
from cell_values
inner join items on cell_values.item_id = items.id;

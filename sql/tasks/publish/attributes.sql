-- The catalogue's values by item number. PostgreSQL's index takes no long text, nor does a filter.
-- Input:  cells, items
-- Output: attributes, as in live/published.sql
select items.number as item_no, cells.name, cells.place, cells.value
from cells
inner join items on cells.item_id = items.id
where length(cells.value) <= 500
order by items.number, cells.name, cells.place;

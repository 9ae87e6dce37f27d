-- One title an item, even if `items` was edited by hand.
-- Input:  items
-- Output: titles (item_id, title)
create or replace temp view titles as
select
    item_id,
    min(title) as title
from items
group by item_id;

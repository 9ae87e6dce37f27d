-- For --novelty: an item's users to the power -$novelty. An item without any counts as having one.
-- Input:  items, popularity; $novelty
-- Output: factors (item_no, factor)
select items.number as item_no, power(coalesce(popularity.users, 1), -$novelty) as factor
from items
left join popularity on items.number = popularity.item_no
order by item_no;

-- Each item's id and title. One title an item, even if `items` was edited by hand.
-- Input:  numbers (of items), titles
-- Output: labels (number, id, title)
with named as (
    select item_id, min(title) as title
    from titles
    group by item_id
)

select numbers.number, numbers.id, named.title
from numbers
left join named on numbers.id = named.item_id;

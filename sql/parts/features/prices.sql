-- Each item's price, as a logarithm.
-- Input:  catalogue, items; $price (its column)
-- Output: prices (item_no, level)
with priced as (
    select item_id, try_cast($price as double) as price from catalogue
)

select items.number as item_no, ln(priced.price) as level
from priced
inner join items on priced.item_id = items.id
where priced.price > 0 and priced.price < 1e100
order by item_no;

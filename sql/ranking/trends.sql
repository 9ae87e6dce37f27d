-- For --trend: an item's recent people for each of its users, to the power $trend.
-- With --slow-half-life, its people under that half-life stand in for its users.
-- An item without users is neither rising nor falling: it has the factor of the whole shop.
-- Input:  items, heat, usual (popularity, or that other heat); the column $size of usual, $trend
-- Output: factors (item_no, factor, rise), where rise is how far the factor is above the whole
--         shop's, as a ratio of at least 1. An item that no one has had lately is not rising.
with sizes as (
    select item_no, $size as size from usual
),

facts as (
    select
        items.number as item_no,
        0.1 + coalesce(heat.people, 0) as recent,
        coalesce(heat.is_recent, false) as is_recent,
        1 + coalesce(sizes.size, 0) as size,
        sizes.item_no is null as is_new
    from items
    left join sizes on items.number = sizes.item_no
    left join heat on items.number = heat.item_no
),

overall as (
    select exact_sum(recent) / exact_sum(size) as rate from facts
)

select
    item_no,
    power(if(is_new, rate, recent / size), $trend) as factor,
    greatest(power(if(is_recent, recent / size / rate, 1), $trend), 1) as rise
from facts
cross join overall
order by item_no;

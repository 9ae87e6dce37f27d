-- Each item's recent events for each of its users, beside the whole shop's, as the logarithm of
-- their ratio. An item without users is neither rising nor falling, and has no row.
-- Input:  popularity, heat
-- Output: feature (item_no, value)
with facts as (
    select
        popularity.item_no,
        0.1 + coalesce(heat.events, 0) as recent,
        1 + popularity.users as size
    from popularity
    left join heat on popularity.item_no = heat.item_no
),

overall as (
    select exact_sum(recent) / sum(size) as rate from facts
)

select item_no, ln(recent / size / rate) as value
from facts
cross join overall
order by item_no;

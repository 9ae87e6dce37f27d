-- The last few items of some users, for a reader to judge their lists by.
-- Input:  events, labels; $size
-- Output: (user_id, name, items, place), the latest first, where items counts all of the user's
-- Ties:   go to the smaller id.
with pairs as (
    select
        user_id,
        item_id,
        max(rated_at) as latest
    from events
    group by user_id, item_id
)

select
    pairs.user_id,
    coalesce(labels.title, pairs.item_id) as name,
    count(*) over (partition by pairs.user_id) as items,
    row_number() over (
        partition by pairs.user_id order by pairs.latest desc nulls last, labels.number asc
    ) as place
from pairs
left join labels on pairs.item_id = labels.id
qualify place <= $size
order by place;

-- Holds out the latest hit of each user who has something before it, and all that they did later.
-- Earlier events on the same item stay in the history.
-- Input:  ledger; $seed; $whole_step, which holds out all items of the latest time together
-- Output: ledger, with the column is_test
-- Ties:   of equally late items, the one with the largest md5 is the last. An event without a time
--         is earlier than any other.
with placed as (
    select
        *,
        dense_rank() over (
            partition by user_id order by
                rated_at desc nulls last,
                case
                    when not $whole_step
                        then md5(concat(cast($seed as varchar), ':', user_id, ':', item_id))
                end desc
        ) as place
    from ledger
),

aimed as (
    select
        *,
        min(case when is_hit and standing > 0 then place end) over (partition by user_id) as goal,
        max(place) over (partition by user_id) as places
    from placed
)

select
    * exclude (place, goal, places),
    coalesce(user_id is not null and place <= goal and places > goal, false) as is_test
from aimed;

-- Holds out the latest item of each user who has something before it. Earlier events on the same
-- item stay in the history.
-- Input:  events; $seed; $whole_step, which holds out all items of the latest time together
-- Output: events, with the column is_test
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
    from events
)

select
    * exclude (place),
    user_id is not null and place = 1 and max(place) over (partition by user_id) > 1 as is_test
from placed;

-- Each pair's latest rating.
-- Input:  events
-- Output: ratings (user_id, item_id, rating)
-- Ties:   of equally late ratings, the later row counts. One without a time is the earliest.
select
    user_id,
    item_id,
    rating
from events
where user_id is not null and rating is not null
qualify row_number() over (
    partition by user_id, item_id order by rated_at desc nulls last, position desc
) = 1;

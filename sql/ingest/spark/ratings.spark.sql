-- The latest event of each pair.
-- Input:  events
-- Output: ratings (user_id, item_id, rating, rated_at)
-- Ties:   by time and then by position. No time is the earliest.
-- sqlfluff:dialect:sparksql
select
    user_id,
    item_id,
    max_by(rating, struct(rated_at, position)) as rating,
    max(rated_at) as rated_at
from events
where user_id is not null
group by user_id, item_id;

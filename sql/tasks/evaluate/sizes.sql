-- How much one side of a split holds.
-- Input:  events
-- Output: one row (events, users, items, earliest, latest)
select
    count(*) as events,
    count(distinct user_id) as users,
    count(distinct item_id) as items,
    min(rated_at) as earliest,
    max(rated_at) as latest
from events;

-- One side of a split, as `cfsql split` writes it.
-- Input:  events
-- Output: events without their position
-- Order:  by user, then time. The events of a pair at one time keep their order, so the same one is
--         the latest when the file is loaded.
select
    user_id,
    item_id,
    rating,
    rated_at,
    basket_id,
    event,
    quantity
from events
order by user_id asc, rated_at asc nulls first, item_id asc, position asc, basket_id asc;

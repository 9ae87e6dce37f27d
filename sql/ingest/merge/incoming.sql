-- The events to store: the good rows, and those of guests, who have a basket but no user.
-- Input:  the table $events_read, with the columns of cells/parsed.sql and position
-- Output: incoming (the columns of events, position)
create or replace temp view incoming as
select
    user_id,
    item_id,
    rating,
    rated_at,
    basket_id,
    event,
    quantity,
    position
from query_table($events_read)
where fault is null or (fault = 'no user' and basket_id is not null);

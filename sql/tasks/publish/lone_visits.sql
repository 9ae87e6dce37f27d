-- For each item, a visitor who has that item alone, and its id as their own.
-- Input:  items
-- Output: events
select
    id as user_id,
    id as item_id,
    cast(null as double) as rating,
    make_timestamp(1000000) as rated_at,
    cast(null as varchar) as basket_id,
    cast(null as varchar) as event,
    cast(null as double) as quantity,
    cast(number as bigint) as position
from items;

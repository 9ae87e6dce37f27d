-- A file of histories as events. If it has no times, its rows are taken to run from the oldest.
-- Input:  histories (events)
-- Output: events
with clock as (
    select count(rated_at) > 0 as is_given from histories
)

select
    user_id,
    item_id,
    rating,
    case when is_given then rated_at else make_timestamp(cast(position as bigint)) end as rated_at,
    basket_id,
    event,
    quantity,
    position
from histories
cross join clock;

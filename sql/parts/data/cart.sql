-- The items that a visitor has just looked at, as events a second apart.
-- Input:  $items, a list with the oldest first; $user_id, which is empty for a stranger
-- Output: events, of that one user
with places as (
    select unnest(generate_series(1, array_length(cast($items as varchar[])))) as place
)

select
    cast($user_id as varchar) as user_id,
    list_extract(cast($items as varchar[]), place) as item_id,
    cast(null as double) as rating,
    make_timestamp(cast(place as bigint) * 1000000) as rated_at,
    cast(null as varchar) as basket_id,
    cast(null as varchar) as event,
    cast(null as double) as quantity,
    cast(place as bigint) as position
from places;

-- Pairs of ids that were passed in as values.
-- Input:  $users and $items, two lists of equal length
-- Output: pairs (user_id, item_id, position)
with places as (
    select unnest(generate_series(0, array_length(cast($users as varchar[])))) as place
)

select
    list_extract(cast($users as varchar[]), place) as user_id,
    list_extract(cast($items as varchar[]), place) as item_id,
    place as position
from places
where place > 0;

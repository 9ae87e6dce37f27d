-- For tuning on little data: disjoint copies. Each has its own ids and so gets its own random
-- split, which makes one trial the mean of several splits.
-- Input:  events; $copies
-- Output: events
with copies as (
    select unnest(generate_series(0, $copies - 1)) as copy_no
)

select
    events.* replace (
        copies.copy_no || ':' || events.user_id as user_id,
        copies.copy_no || ':' || events.item_id as item_id
    )
from events
cross join copies;

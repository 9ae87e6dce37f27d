-- The test pairs, each marked if its user has had the item earlier.
-- Input:  held (pairs), earlier (the pairs of the users' histories)
-- Output: test (user_id, item_id, is_repeat)
with wanted as materialized (
    select distinct
        user_id,
        item_id
    from held
),

repeats as (
    select distinct
        earlier.user_id,
        earlier.item_id
    from earlier
    semi join wanted on earlier.user_id = wanted.user_id and earlier.item_id = wanted.item_id
)

select
    wanted.user_id,
    wanted.item_id,
    repeats.user_id is not null as is_repeat
from wanted
left join repeats on wanted.user_id = repeats.user_id and wanted.item_id = repeats.item_id;

-- Chooses the test pairs.
-- Input:  pairs; $split (random, folds, last, time), $seed, $fraction, $fold, $folds
-- Output: cf.test (user_id, item_id)
-- Ties:   of a user's equally late pairs, the one with the largest draw is the last.
--         A pair without a time is earlier than any other.
create or replace table cf.test as
with drawn as (
    select
        user_id,
        item_id,
        max(rated_at) as rated_at,
        md5(concat(cast($seed as varchar), ':', user_id, ':', item_id)) as digest
    from pairs
    group by user_id, item_id
),

by_chance as (
    select
        user_id,
        item_id,
        -- In [0, 1), and exact: a 32-bit number over a power of two.
        cast(concat('0x', left(digest, 8)) as bigint) / 4294967296 as draw
    from drawn
    where $split in ('random', 'folds')
),

by_recency as (
    select
        user_id,
        item_id,
        count(*) over (partition by user_id) as degree,
        row_number() over (
            partition by user_id order by rated_at desc nulls last, digest desc
        ) as recency
    from drawn
    where $split = 'last'
),

by_time as (
    select
        user_id,
        item_id,
        rated_at,
        count(*) over () as total,
        count(*) over (order by rated_at desc nulls last) as this_late
    from drawn
    where $split = 'time'
)

select
    user_id,
    item_id
from by_chance
where case when $split = 'random' then draw < $fraction else floor(draw * $folds) = $fold end
union all
select
    user_id,
    item_id
from by_recency
where recency = 1 and degree > 1
union all
select
    user_id,
    item_id
from by_time
where this_late <= $fraction * total and rated_at is not null;

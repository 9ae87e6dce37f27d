-- The best-sellers that may meet a filter, in order.
-- Input:  best_sellers; $placement_no, and the parameters of met.sql
-- Output: filtered (item_no)
-- The shelves are read in stretches that double, and only as far as is needed. The left join keeps
-- PostgreSQL to the order of the blocks. Those have no name in the `with`, since SQLite 3.37 works
-- out in full whatever an included file names there.
with recursive stretches (first_block, last_block) as (
    select 0 as first_block, 7 as last_block
    union all
    select last_block + 1 as first_block, 2 * last_block + 1 as last_block from stretches
    where 62 * last_block < (
        select max(rank) from best_sellers
        where placement_no = $placement_no
    )
),

places (place) as (
    select 0 as place
    union all
    select place + 1 as place from places
    where place < 61
)

select
    (
        select item_no from best_sellers
        where placement_no = $placement_no and rank = 62 * blocks.block + places.place
    ) as item_no
from (
    select cast(found.key as integer) as block, cast(found.value as bigint) as bits
    from stretches
    cross join json_each((select json_group_object(block, bits) from met())) as found
    limit 10000000  -- noqa: AM09
) as blocks
left join places on (blocks.bits >> places.place) & 1 = 1
limit 10000000;  -- noqa: AM09

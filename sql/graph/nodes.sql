-- Numbers the items, then the users, in id order. Small integers make every later join cheap,
-- and "the smaller id" becomes "the smaller node".
-- Input:  pairs
-- Output: cf.nodes (node, side, id, cost), where side is 'item' or 'user'
-- Order:  by number when all ids of a side are whole numbers, else by bytes; 007 before 7.
create or replace table cf.nodes as
with ids as (
    select
        'item' as side,
        item_id as id,
        count(*) as cost
    from pairs
    group by item_id
    union all
    select
        'user' as side,
        user_id as id,
        count(*) as cost
    from pairs
    group by user_id
),

sides as (
    select
        side,
        bool_and(regexp_matches(id, '^-?[0-9]+$')) as is_numeric
    from ids
    group by side
)

select
    cast(row_number() over (
        order by
            ids.side,
            case when sides.is_numeric then try_cast(ids.id as double) end,
            -- A double runs out of digits at 15.
            case
                when sides.is_numeric and length(ids.id) > 15
                    then try_cast(ids.id as decimal(38, 0))
            end,
            ids.id
    ) as uinteger) as node,
    ids.side,
    ids.id,
    ids.cost
from ids
inner join sides on ids.side = sides.side;

-- Numbers users or items in id order: by value when all ids are whole numbers, else by bytes, with
-- 007 before 7. Small integers make every later join cheap, and "the smaller id" becomes "the
-- smaller number".
-- Input:  named; its column $id, which holds the ids; $after, the last number that is taken
-- Output: numbers (number, id)
with ids as (
    select distinct $id as id from named
    where $id is not null
),

typed as (
    select id, bool_and(regexp_matches(id, '^-?[0-9]+$')) over () as is_numeric
    from ids
)

select
    cast($after + row_number() over (
        order by
            case when is_numeric then try_cast(id as double) end,
            -- A double runs out of digits at 15.
            case when is_numeric and length(id) > 15 then try_cast(id as decimal(38, 0)) end,
            id
    ) as integer) as number,
    id
from typed;

-- Numbers the ids that someone asked for. Those that the model has never seen come last.
-- Input:  asked, known (number, id); the column $id of asked, $last_known (the last number)
-- Output: served (number, id)
with ids as (
    select distinct $id as id from asked
    where $id is not null
),

matched as (
    select known.number, ids.id
    from known
    right join ids on known.id = ids.id
)

select
    coalesce(number, cast($last_known + row_number() over (order by id) as integer)) as number,
    id
from matched;

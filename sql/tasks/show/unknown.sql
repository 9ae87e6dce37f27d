-- How many of the ids that someone asked for are not known.
-- Input:  asked, known (number, id); the column $id of asked
-- Output: one row (ids, unknown_ids, first_unknown)
with ids as (
    select distinct $id as id from asked
    where $id is not null
)

select
    count(*) as ids,
    count(case when known.number is null then 1 end) as unknown_ids,
    min(case when known.number is null then ids.id end) as first_unknown
from known
right join ids on known.id = ids.id;

-- The ids that exports write where they have none.
-- Input:  parsed (the columns of parsed.sql, and position); $words (in lower case)
-- Output: one row for each such id, the most frequent first
with suspects as (
    select 'user' as role, user_id as id, fault from parsed
    union all
    select 'item' as role, item_id as id, fault from parsed
)

select
    role,
    id,
    count(*) as size
from suspects
-- Most ids are numbers, which the case rules out cheaply.
where case when id < '1' or id > ':' then fault is null and list_contains($words, lower(id)) end
group by role, id
order by size desc, id asc;

-- The ids that exports write where they have none.
-- Input:  parsed (the columns of parsed.sql, and position); $words (in lower case)
-- Output: one row for each such id, the most frequent first
with suspects as (
    select
        'user' as role,
        user_id as id
    from parsed
    -- Most ids are numbers, which this rules out cheaply.
    where fault is null and user_id not between '1' and ':'
    union all
    select
        'item' as role,
        item_id as id
    from parsed
    where fault is null and item_id not between '1' and ':'
)

select
    role,
    id,
    count(*) as size
from suspects
where list_contains($words, lower(id))
group by role, id
order by size desc, id asc;

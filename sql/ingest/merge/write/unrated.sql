-- How many ids of a file of titles, items or people are not in the ratings.
-- Input:  ; the table $pairs (user_id, item_id); the table $listed, whose first column is the id;
--         $role ('item' or 'user')
-- Output: one row
with rated as (
    select distinct case when $role = 'item' then item_id else user_id end as id
    from query_table($pairs)
)

select
    count(*) as size,
    count(*) filter (where rated.id is null) as unrated,
    min(listed.id) filter (where rated.id is null) as example,
    (select min(any_rated.id) from rated as any_rated) as rated_example
from query_table($listed) as listed (id)
left join rated on listed.id = rated.id;

-- Whether a file of titles, items or people shares no id with the ratings.
-- Input:  ; the table $pairs (user_id, item_id); the table $listed, whose first column is the id;
--         $role ('item' or 'user')
-- Output: if so, one row, with an id of each
with rated as (
    select distinct case when $role = 'item' then item_id else user_id end as id
    from query_table($pairs)
)

select
    min(listed.id) as example,
    (select min(any_rated.id) from rated as any_rated) as rated_example
from query_table($listed) as listed (id)
left join rated on listed.id = rated.id
having count(*) > 0 and count(rated.id) = 0;

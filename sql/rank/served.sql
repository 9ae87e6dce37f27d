-- The users to answer for. Ids that the model has never seen get numbers after all others.
-- Input:  cf.nodes; $everyone, or else the ids in cf.listed
-- Output: cf.served (node, id, is_known)
create or replace table cf.served as
with users as (
    select
        node,
        id
    from cf.nodes
    where side = 'user'
),

strangers as (
    select distinct listed.id
    from cf.listed as listed
    anti join users on listed.id = users.id
    where not $everyone
)

select
    node,
    id,
    true as is_known
from users
where $everyone or id in (select listed.id from cf.listed as listed)
union all
select
    cast((select count(*) from cf.nodes) + row_number() over (order by id) as uinteger) as node,
    id,
    false as is_known
from strangers
order by node;

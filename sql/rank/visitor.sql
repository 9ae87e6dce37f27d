-- Serves someone who is not in the data, as node 0. No item lists that node among its users,
-- so no count changes and stored item neighbours still hold.
-- Input:  cf.nodes; the item ids in cf.listed
-- Output: one row of cf.sets, and cf.served (node, id, is_known)
insert into cf.sets
select
    cast(0 as uinteger) as node,
    'user' as side,
    cast(count(*) as integer) as degree,
    list(node) as members
from cf.nodes
where side = 'item' and id in (select listed.id from cf.listed as listed)
having count(*) > 0;

create or replace table cf.served as
select
    cast(0 as uinteger) as node,
    cast(null as varchar) as id,
    true as is_known;

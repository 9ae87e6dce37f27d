-- Serves one item or user, to list its neighbours.
-- Input:  cf.nodes; $side, $id
-- Output: cf.served (node, id, is_known)
create or replace table cf.served as
select
    node,
    id,
    true as is_known
from cf.nodes
where side = $side and id = $id;

-- The ids in cf.listed that are not in the ratings.
-- Input:  cf.nodes, cf.listed; $side
-- Output: one row: how many ids there are, how many are unknown, and the first of those
with ids as (
    select distinct id from cf.listed
)

select
    count(*) as ids,
    count(case when nodes.node is null then 1 end) as unknown_ids,
    min(case when nodes.node is null then ids.id end) as first_unknown
from ids
left join cf.nodes as nodes on ids.id = nodes.id and nodes.side = $side;

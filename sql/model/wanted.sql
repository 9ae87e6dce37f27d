-- The sources whose neighbours are needed and not yet found.
-- Input:  reached, cf.sets, cf.neighbours; $max_degree
-- Output: cf.wanted (node, cost), where cost counts the pairs that the source will make
create or replace table cf.wanted as
with links as (
    select
        sets.node,
        unnest(sets.members) as via
    from cf.sets as sets
    semi join reached on sets.node = reached.node
    anti join cf.neighbours as neighbours on sets.node = neighbours.node
)

select
    links.node,
    sum(case when vias.degree <= coalesce($max_degree, vias.degree) then vias.degree else 1 end)
        as cost
from links
left join cf.sets as vias on links.via = vias.node
group by links.node
order by links.node;

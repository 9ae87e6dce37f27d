-- The neighbours of the served item or user, with the number of vias that they share.
-- Input:  cf.neighbours, cf.served, cf.sets, cf.nodes, titles; $n, $max_degree
-- Output: answer (rank, neighbour_id, similarity, in_common, title), best first
create or replace temp view answer as
with nearest as (
    select
        generate_subscripts(neighbours.nearest, 1) as rank,
        unnest(neighbours.nearest, recursive := true) -- noqa: AL03
    from cf.neighbours as neighbours
    semi join cf.served as served on neighbours.node = served.node
),

links as (
    select unnest(sets.members) as via
    from cf.sets as sets
    semi join cf.served as served on sets.node = served.node
),

meetings as (
    select unnest(vias.members) as neighbour
    from cf.sets as vias
    semi join links on vias.node = links.via
    where $max_degree is null or vias.degree <= $max_degree
)

select
    cast(nearest.rank as integer) as rank,
    nodes.id as neighbour_id,
    nearest.similarity,
    count(*) as in_common,
    titles.title
from meetings
inner join nearest on meetings.neighbour = nearest.neighbour
inner join cf.nodes as nodes on nearest.neighbour = nodes.node
left join titles on nodes.id = titles.item_id and nodes.side = 'item'
where nearest.rank <= $n
group by nearest.rank, nodes.id, nearest.similarity, titles.title
order by nearest.rank;

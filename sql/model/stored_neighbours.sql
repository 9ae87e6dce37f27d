-- Reads neighbours that `fit` stored, in place of computing them.
-- Input:  the table named by $stored, cf.wanted, cf.nodes; the batch $first to $last; $side, $k
-- Output: rows of cf.neighbours (node, nearest)
insert into cf.neighbours
with sources as (
    select
        nodes.node,
        nodes.id
    from cf.nodes as nodes
    semi join cf.wanted as wanted on nodes.node = wanted.node
    where nodes.node between $first and $last
)

select
    sources.node,
    min_by({ 'neighbour': others.node, 'similarity': stored.similarity }, stored.rank, $k)
        as nearest
from query_table($stored) as stored (id, neighbour_id, rank, similarity)
inner join sources on stored.id = sources.id
inner join cf.nodes as others on stored.neighbour_id = others.id and others.side = $side
group by sources.node
order by sources.node;

-- How many terms UserCF will add up for each user, and a grid of at least twice any sum of them.
-- Input:  cf.served, cf.sets, cf.neighbours; $k, $power
-- Output: rows of cf.loads
insert into cf.loads
with peers as (
    select
        neighbours.node,
        unnest(list_slice(neighbours.nearest, 1, $k)) as peer
    from cf.neighbours as neighbours
    semi join cf.served as served on neighbours.node = served.node
)

select
    peers.node,
    'user' as side,
    sum(sets.degree) as cost,
    2 * count(*) * power(max(peers.peer.similarity), $power) as grid
from peers
inner join cf.sets as sets on peers.peer.neighbour = sets.node
group by peers.node;

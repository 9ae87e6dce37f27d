-- UserCF: each neighbour of a user votes for their own items, with their similarity.
-- Input:  cf.sets, cf.neighbours, cf.loads; the batch $first to $last; $k, $power
-- Output: terms (user_no, item_no, because_no, term), rounded to the user's grid so that
--         they add up exactly ("Exact sums" in README.md)
create or replace temp view terms as
with peers as (
    select
        neighbours.node as user_no,
        loads.grid,
        unnest(list_slice(neighbours.nearest, 1, $k)) as peer
    from cf.neighbours as neighbours
    inner join cf.loads as loads on neighbours.node = loads.node and loads.side = 'user'
    where neighbours.node between $first and $last
),

voters as (
    select
        user_no,
        peer.neighbour as because_no,
        (power(peer.similarity, $power) + grid) - grid as term
    from peers
)

select
    voters.user_no,
    unnest(sets.members) as item_no,
    voters.because_no,
    voters.term
from cf.sets as sets
inner join voters on sets.node = voters.because_no;

-- ItemCF: each item of a user votes for its neighbours, with their similarity.
-- Input:  cf.sets, cf.neighbours, cf.loads; the batch $first to $last; $k, $power,
--         $found_k (the K that the neighbours were found with; a sweep uses fewer)
-- Output: terms (user_no, item_no, because_no, term), rounded to the user's grid so that
--         they add up exactly ("Exact sums" in README.md)
create or replace temp view terms as
with history as (
    select
        sets.node as user_no,
        loads.grid,
        unnest(sets.members) as because_no
    from cf.sets as sets
    inner join cf.loads as loads on sets.node = loads.node and loads.side = 'item'
    where sets.node between $first and $last
),

votes as (
    select
        history.user_no,
        history.because_no,
        history.grid,
        unnest(case
            when $k < $found_k then list_slice(neighbours.nearest, 1, $k) else neighbours.nearest
        end) as vote
    from cf.neighbours as neighbours
    inner join history on neighbours.node = history.because_no
)

select
    user_no,
    vote.neighbour as item_no,
    because_no,
    (case when $power = 1 then vote.similarity else power(vote.similarity, $power) end + grid)
    - grid as term
from votes;

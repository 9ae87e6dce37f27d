-- What each source has in common with every other. Items meet through their users and users
-- through their items; the node in the middle is the via.
-- Input:  cf.sets, cf.sources, cf.wanted; the batch $first to $last; $similarity, $gamma,
--         $min_support, $max_degree, $nodes (at least as many as this side has)
-- Output: cooccurrences (node, slot, overlap), where slot stands for the other node, as in
--         cf.sources, and overlap is the sum of the vias' weights
create or replace temp view cooccurrences as
with links as (
    select
        sets.node,
        sources.population,
        sources.grid,
        unnest(sets.members) as via
    from cf.sets as sets
    inner join cf.sources as sources
        on sets.node = sources.node and sources.node between $first and $last
    semi join cf.wanted as wanted on sets.node = wanted.node
    where sets.node between $first and $last
),

weighted as (
    select
        links.node,
        vias.members,
        (case $similarity
            when 'iuf' then 1 / ln(1 + vias.degree)
            when 'bm25' then power(ln(links.population) - ln(1 + vias.degree), 2)
            else power(vias.degree, -$gamma)
        end + links.grid) - links.grid as weight
    from cf.sets as vias
    inner join links on vias.node = links.via
    where $max_degree is null or vias.degree <= $max_degree
),

meetings as (
    select
        node,
        weight,
        unnest(members) as member
    from weighted
)

select
    node,
    -- The remainder shows DuckDB the range, so that it counts dense data in an array.
    member % cast($nodes as uinteger) as slot,
    case
        when $gamma = 0 and $similarity not in ('iuf', 'bm25') then count(*) else sum(weight)
    end as overlap
from meetings
group by node, slot
having $min_support <= 1 or count(*) >= $min_support;

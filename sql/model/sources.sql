-- What a similarity needs to know of each item (or user).
-- Input:  cf.sets; $side, $similarity, $alpha, $beta, $nodes (at least as many as this side has)
-- Output: cf.sources (node, slot, degree, population, grid, source_norm, neighbour_norm, scale)
create or replace table cf.sources as
with population as (
    select
        count(*) as size,
        sum(degree) / count(*) as mean_degree
    from cf.sets
    where side = $side and node > 0
),

measured as (
    select
        cast(sets.node as integer) as node,
        cast(sets.degree as double) as degree,
        population.size as population,
        -- BM25's length correction, with k1 = 1.2 and b = 0.75.
        power((1.2 * (0.25 + 0.75 * sets.degree / population.mean_degree) + 1) / 2.2, 2) as bm25,
        -- No via weighs more.
        case when $similarity = 'bm25' then 512 else 1.5 end as heaviest
    from cf.sets as sets
    cross join population
    where sets.side = $side
)

select
    node,
    -- A side's nodes are consecutive, so no two share a slot. The visitor, node 0, has none.
    cast(nullif(node, 0) % $nodes as integer) as slot,
    degree,
    population,
    -- At least twice any overlap of this source; "Exact sums" in README.md says why.
    2 * heaviest * degree as grid,
    -- Its part in the divisor, kept squared so that cosine is exactly sqrt(n(x) * n(y)).
    case when $similarity = 'bm25' then bm25 else power(degree, 2 * $alpha) end as source_norm,
    case when $similarity = 'bm25' then bm25 else power(degree, 2 * $beta) end as neighbour_norm,
    -- Eleven decimals, or fewer if its largest possible similarity would overflow a bigint key.
    least(1e11, 4e18 / $nodes / heaviest / case
        when $similarity = 'bm25' then degree else power(degree, 1 - $alpha - least($beta, 1))
    end) as scale
from measured
order by node;

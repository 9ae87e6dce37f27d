-- Each item's (or user's) part in the divisor of a similarity, as a source and as a neighbour.
-- The parts are kept squared, so that cosine is exactly sqrt(n(x) * n(y)).
-- Input:  cf.sets; $side, $similarity, $alpha, $beta
-- Output: cf.sources (node, degree, source_norm, neighbour_norm, population)
create or replace table cf.sources as
with population as (
    select
        count(*) as size,
        sum(degree) / count(*) as mean_degree
    from cf.sets
    where side = $side and node > 0
),

lengths as (
    select
        sets.node,
        cast(sets.degree as double) as degree,
        population.size as population,
        -- BM25's length correction, with k1 = 1.2 and b = 0.75.
        power((1.2 * (0.25 + 0.75 * sets.degree / population.mean_degree) + 1) / 2.2, 2) as bm25
    from cf.sets as sets
    cross join population
    where sets.side = $side
)

select
    node,
    degree,
    population,
    case when $similarity = 'bm25' then bm25 else power(degree, 2 * $alpha) end as source_norm,
    case when $similarity = 'bm25' then bm25 else power(degree, 2 * $beta) end as neighbour_norm
from lengths
order by node;

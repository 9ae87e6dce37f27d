-- Packed neighbours as rows again.
-- Input:  packed
-- Output: neighbours (source, rank, neighbour, similarity)
with spread as (
    select
        via,
        unnest(generate_series(1, size)) as rank,
        unnest(targets) as target,
        unnest(weights) as weight
    from packed
)

select
    via as source,
    cast(rank as integer) as rank,
    cast(target as integer) as neighbour,
    weight as similarity
from spread;

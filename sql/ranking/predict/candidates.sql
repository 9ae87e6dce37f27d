-- Who can speak for a pair: the user's rated items that are like the item or, for UserCF, the
-- item's raters who are like the user.
-- Input:  asked (pair_no, source, via), packed (links, by via), similarities
-- Output: candidates (pair_no, neighbour, similarity, residual)
with rated as (
    select
        asked.pair_no,
        asked.source,
        unnest(packed.targets) as target,
        unnest(packed.weights) as residual
    from packed
    inner join asked on packed.via = asked.via
)

select
    rated.pair_no,
    similarities.neighbour,
    similarities.similarity,
    rated.residual
from rated
inner join similarities
    on
        rated.source = similarities.source
        and cast(rated.target as integer) = similarities.neighbour;

-- Normalizes the co-occurrences. By default this is cosine: overlap / sqrt(n(x) * n(y)).
-- Input:  cooccurrences, cf.sources; the batch $first to $last; $similarity, $shrink
-- Output: similarities (node, neighbour, similarity, scale); null from a node to itself
create or replace temp view similarities as
select
    co.node,
    y.node as neighbour,
    x.scale,
    -- A filter or an uncast join key would be pushed below the count, and run once a meeting.
    case when x.node <> y.node then co.overlap end / ($shrink + case
        when $similarity = 'jaccard' then x.degree + y.degree - co.overlap
        else sqrt(x.source_norm * y.neighbour_norm)
    end) as similarity
from cooccurrences as co
inner join cf.sources as y on cast(co.slot as integer) = y.slot
inner join cf.sources as x on cast(co.node as integer) = x.node and x.node between $first and $last;

-- Normalizes the co-occurrences. By default this is cosine: overlap / sqrt(n(x) * n(y)).
-- Input:  cooccurrences, cf.sources; the batch $first to $last; $similarity, $shrink
-- Output: similarities (node, neighbour, similarity)
create or replace temp view similarities as
select
    co.node,
    co.neighbour,
    co.overlap / ($shrink + case
        when $similarity = 'jaccard' then x.degree + y.degree - co.overlap
        else sqrt(x.source_norm * y.neighbour_norm)
    end) as similarity
from cooccurrences as co
inner join cf.sources as y on co.neighbour = y.node
inner join cf.sources as x on co.node = x.node and x.node between $first and $last
where co.node <> co.neighbour;

-- Divides each overlap by the sizes of its two ends, so that what is merely popular does not win.
-- The similarity's file in measures/ defines the divisor; for cosine it is sqrt(size x * size y).
-- Input:  shared (from overlaps.sql), norms, source_norms (norms.sql for just the sources
--         in question); $shrink
-- Output: similarities (source, neighbour, similarity)
select
    shared.source,
    shared.neighbour,
    shared.overlap / (divisor(x.as_source, y.as_neighbour, shared.overlap) + $shrink) as similarity
from shared
inner join norms as y on shared.neighbour = y.source
inner join source_norms as x on late(shared.source) = x.source;

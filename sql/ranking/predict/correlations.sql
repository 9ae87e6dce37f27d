-- The cosine of two sources' residuals, shrunk where they have few ratings in common. Only those
-- that agree are neighbours; the floor keeps out what is 0 on paper.
-- Input:  shared (the overlaps), norms; $shrink
-- Output: similarities (source, neighbour, similarity)
select
    shared.source,
    shared.neighbour,
    shared.overlap / sqrt(x.as_source * y.as_neighbour)
    * (shared.in_common - 1) / (shared.in_common - 1 + $shrink) as similarity
from shared
inner join norms as y on shared.neighbour = y.source
inner join norms as x on late(shared.source) = x.source
where shared.overlap > 1e-9 and shared.in_common > 1;

-- Adds up the meetings of each pair. The result is that of overlaps.sql, where all weights are 1.
-- Input:  meetings; $tally (the sum of their times), $min_support, $highest (source number)
-- Output: overlaps (source, neighbour, overlap, in_common)
with summed as (
    select source, up_to(other, $highest) as neighbour, $tally as total
    from meetings
    group by source, neighbour
)

select
    source,
    cast(neighbour as integer) as neighbour,
    cast(total as double) as overlap,
    cast(total as bigint) as in_common
from summed
where if(source <> cast(neighbour as integer), total, 0) >= $min_support;

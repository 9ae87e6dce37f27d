-- What a source has in common with every other: the sum, over their common vias, of the two links
-- times the via's weight. Where all of those are 1, that is a count of co-occurrences.
--     overlap(x, y) = sum over v of link(x, v) * link(y, v) * weight(v)
-- Input:  source_links (links.sql for the sources in question, with a grid from
--         engine/bounded.sql), vias; $min_support; $highest (the last source's number).
--         $is_weighted only saves work: it is false if all links and vias weigh 1.
-- Output: overlaps (source, neighbour, overlap, in_common)
with meetings as (
    select
        source_links.source,
        source_links.weight * vias.weight as weight,
        source_links.grid,
        unnest(vias.targets) as other,
        each_weight(vias.weights) as other_weight
    from vias
    inner join source_links on vias.via = source_links.via
),

summed as (
    select
        source,
        up_to(other, $highest) as neighbour,
        sum(on_grid(weight * other_weight, grid)) as total,
        count(*) as in_common
    from meetings
    group by source, neighbour
)

select
    source,
    cast(neighbour as integer) as neighbour,
    if($is_weighted, total, in_common) as overlap,
    in_common
from summed
-- A source is not its own neighbour. As a condition of its own, that would be tested per meeting.
where if(source <> cast(neighbour as integer), in_common, 0) >= $min_support;

-- One row for each meeting, as in overlaps.sql. In order of source, one source's counts stay in
-- the processor's cache while they are added up.
-- Input:  source_links, vias
-- Output: meetings (source, other, times)
with reached as (
    select source_links.source, vias.targets
    from vias
    inner join source_links on vias.via = source_links.via
    order by source_links.source
)

select source, unnest(targets) as other, cast(1 as float) as times
from reached;

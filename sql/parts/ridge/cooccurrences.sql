-- The overlaps of the common items with one another, as a dense matrix with 0 on its diagonal.
-- Input:  sources (a batch of the common items), places, shared (overlaps.sql for the sources)
-- Output: cooccurrences (place, size, counts), where counts has an entry for each place
with all_places as (
    select distinct place from places
    where is_common
    union all
    select 1 as place
),

cells as (
    select shared.source, places.place, shared.overlap
    from shared
    inner join places on shared.neighbour = places.item_no
    where places.is_common
)

select
    sources.place,
    count(*) as size,
    list(cast(coalesce(cells.overlap, 0) as double) order by all_places.place) as counts
from sources
cross join all_places
left join cells on sources.item_no = cells.source and all_places.place = cells.place
group by sources.place;

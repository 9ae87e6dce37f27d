-- Each source's neighbours as one row, in the shape of packed_links.sql.
-- Input:  neighbours
-- Output: packed (via, size, peak, targets, weights), with the lists in order of rank
with gathered as (
    select
        source,
        max(abs(similarity)) as peak,
        list_sort(list({ 'rank': rank, 'target': neighbour, 'weight': similarity })) as entries
    from neighbours
    group by source
)

select
    source as via,
    array_length(entries) as size,
    peak,
    list_transform(entries, lambda one: cast(one.target as uinteger)) as targets,
    list_transform(entries, lambda one: one.weight) as weights
from gathered
order by via;

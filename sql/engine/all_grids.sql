-- grids.sql and costs.sql in one pass, for all owners. Here the entries are the larger side of the
-- join, so they stream past the peaks.
-- Input:  entries (with via and weight), peaks (packed); the column $owner of entries, $power
-- Output: grids (number, grid, cost)
select
    entries.$owner as number,
    2 * count(*) * max(abs(entries.weight) * raised(peaks.peak, $power)) as grid,
    sum(peaks.size) as cost
from entries
inner join peaks on entries.via = peaks.via
group by entries.$owner;

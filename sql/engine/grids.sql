-- Gives each source or user a grid for on_grid (macros.sql): twice the most that its terms could
-- add up to, which follows from its weights and from the peak of what each of them multiplies.
-- Input:  entries (with via and weight), peaks (packed); the column $owner of entries, $power
-- Output: grids (number, grid)
select
    entries.$owner as number,
    2 * count(*) * max(abs(entries.weight) * raised(peaks.peak, $power)) as grid
from peaks
inner join entries on peaks.via = entries.via
group by entries.$owner;

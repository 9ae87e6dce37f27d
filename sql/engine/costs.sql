-- How many rows each source or user will make in overlaps.sql or votes.sql, to cut batches by.
-- Input:  entries (with via), peaks (packed); the column $owner of entries
-- Output: costs (number, cost)
select entries.$owner as number, sum(peaks.size) as cost
from entries
inner join peaks on entries.via = peaks.via
group by entries.$owner;

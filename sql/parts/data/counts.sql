-- How many vias each source has.
-- Input:  links
-- Output: counts (source, size)
select source, count(*) as size
from links
group by source
order by source;

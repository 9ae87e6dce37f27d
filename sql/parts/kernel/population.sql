-- Facts about all sources together, for a similarity that wants them.
-- Input:  links
-- Output: one row (sources, mean_size)
select
    count(distinct source) as sources,
    exact_sum(weight * weight) / count(distinct source) as mean_size
from links;

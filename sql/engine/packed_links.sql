-- Each via's links as one row, since unnesting a list is several times faster than a join.
-- Input:  links; $has_weights, without which every weight is 1 and none is stored
-- Output: packed (via, size, peak, targets, weights): how many links there are, their largest
--         weight, and two lists in step
select
    via,
    count(*) as size,
    max(abs(weight)) as peak,
    list(cast(source as uinteger)) as targets,
    case when $has_weights then list(weight) end as weights
from links
group by via
order by via;

-- Whether vias have weights, and what counting through all of them costs.
-- Input:  vias
-- Output: one row (is_weighted, vias, largest, links, pairs)
select
    coalesce(bool_or(weight <> 1 or peak <> 1), false) as is_weighted,
    count(*) as vias,
    coalesce(max(size), 0) as largest,
    coalesce(sum(size), 0) as links,
    coalesce(sum(size * size), 0) as pairs
from vias;

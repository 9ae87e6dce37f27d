-- What a meeting in each via counts for. The similarity's file in measures/ defines via_weight.
-- Input:  packed (links.sql with a row a via, from engine/packed_links.sql);
--         $max_degree, which leaves busier vias out
-- Output: vias (via, size, weight, targets, weights, peak). Its size is its degree: how many
--         links it has. No meeting in it counts for more than peak, for engine/grids.sql.
select
    via,
    size,
    cast(via_weight(size) as double) as weight,
    targets,
    weights,
    via_weight(size) * peak as peak
from packed
where $max_degree is null or size <= $max_degree;

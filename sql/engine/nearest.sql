-- The neighbours for a smaller K, from those found for a larger.
-- Input:  packed; $k
-- Output: packed
select
    via,
    least(size, $k) as size,
    peak,
    list_slice(targets, 1, $k) as targets,
    list_slice(weights, 1, $k) as weights
from packed;

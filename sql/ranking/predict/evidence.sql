-- What one side's neighbours say about each pair. The sums are on a grid (engine/macros.sql): a
-- weight is 1 at most, and no residual is larger than $reach.
-- Input:  terms; $k, $reach
-- Output: evidence (pair_no, neighbours, weight, pull)
select
    pair_no,
    count(*) as neighbours,
    sum(on_grid(weight, 2 * $k)) as weight,
    sum(on_grid(weight * residual, 2 * $k * $reach)) as pull
from terms
group by pair_no;

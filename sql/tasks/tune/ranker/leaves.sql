-- What each leaf of a tree adds to the margin: $rate of a Newton step, held back by $penalty.
-- Input:  residuals; $places and $last_bins (split.sql), $rate, $penalty
-- Output: one row, with a list of the 16 values
with sums as (
    select
        leaf_of(bins, $places, $last_bins) as leaf,
        sum(residual) / (sum(expected) + $penalty) as step
    from residuals
    group by leaf
),

all_leaves as (
    select unnest(generate_series(1, 16)) as leaf
)

select list(round($rate * coalesce(sums.step, 0), 4) + 0 order by all_leaves.leaf) as leaves
from all_leaves
left join sums on all_leaves.leaf = sums.leaf;

-- Adds the latest tree to the margins, and works out what the next one should mend. An example's
-- expected weight is its softmax times the user's total, and its residual the rest of its weight.
-- Input:  binned (or these residuals); $places and $last_bins (split.sql), and $leaves
-- Output: residuals (the columns of binned, expected, residual), on a grid for exact sums
with moved as materialized (
    select
        user_no,
        weight,
        total,
        bins,
        margin + $leaves[leaf_of(bins, $places, $last_bins)] as margin
    from binned
),

tops as (
    select user_no, max(margin) as best from moved
    group by user_no
),

divisors as (
    select moved.user_no, tops.best, sum(odds_of(moved.margin, tops.best)) as divisor
    from moved
    inner join tops on moved.user_no = tops.user_no
    group by moved.user_no, tops.best
)

select
    moved.*,
    on_grid(moved.total * odds_of(moved.margin, divisors.best) / divisors.divisor, 1e7) as expected,
    on_grid(moved.weight, 1e7) - expected as residual
from moved
inner join divisors on moved.user_no = divisors.user_no;

-- The best question for the next level of a tree. It splits all present leaves alike, and scores
--     the sum over the new leaves of (sum of residuals)^2 / (sum of expected + $penalty).
-- Input:  residuals, cuts; $places and $last_bins of the tree so far, $penalty
-- Output: one row (input, threshold, place, last_bin): the question, and the same in bins
-- Ties:   go to the first input, and then to the lowest threshold.
with placed as (
    select leaf_of(bins, $places, $last_bins) as leaf, bins, residual, expected
    from residuals
),

spread as (
    select leaf, unnest(bins) as bin, residual, expected from placed
),

histogram as (
    select
        up_to(leaf, 16) as leaf_no,
        up_to(bin, 2046) as bin_no,
        sum(residual) as residual,
        sum(expected) as expected
    from spread
    group by leaf_no, bin_no
),

questions as (
    select
        input,
        place,
        16 * place + generate_subscripts(thresholds, 1) - 1 as last_bin,
        unnest(thresholds) as threshold
    from cuts
),

new_leaves as (
    select
        questions.last_bin,
        power(sum(histogram.residual), 2) / (sum(histogram.expected) + $penalty) as gain
    from histogram
    inner join questions on histogram.bin_no // 16 = questions.place
    group by questions.last_bin, histogram.leaf_no, histogram.bin_no > questions.last_bin
),

best as (
    select last_bin from new_leaves
    group by last_bin
    order by sum(on_grid(gain, 1e7)) desc, last_bin asc
    limit 1
)

select questions.*
from questions
semi join best on questions.last_bin = best.last_bin;

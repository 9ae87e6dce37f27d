-- The ranker's first stage: a weighted sum of the terms, less the log of the softmax's divisor. So
-- the margin is the log of a probability. It is also the last input of the trees.
-- Input:  described; $weights
-- Output: described, with the columns margin and tree_inputs in place of terms
-- A window would give its rows in tiny pieces, which makes the trees up to four times as slow.
with summed as materialized (
    select *, list_dot_product(terms, $weights) as total_of_terms from described
),

bests as materialized (
    select user_no, max(total_of_terms) as best from summed
    group by user_no
),

divisors as (
    select summed.user_no, bests.best, sum(odds_of(summed.total_of_terms, bests.best)) as divisor
    from summed
    inner join bests on summed.user_no = bests.user_no
    group by summed.user_no, bests.best
),

scaled as (
    select summed.*, summed.total_of_terms - divisors.best - ln(divisors.divisor) as margin
    from summed
    inner join divisors on summed.user_no = divisors.user_no
)

select * exclude (terms, total_of_terms), list_concat(terms, [margin]) as tree_inputs
from scaled;

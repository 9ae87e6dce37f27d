-- The ranker's first stage: a weighted sum of the terms, less the log of the softmax's divisor. So
-- the margin is the log of a probability. It is also the last input of the trees.
-- Input:  described; $weights
-- Output: described, with the columns margin and tree_inputs in place of terms
with summed as (
    select *, list_dot_product(terms, $weights) as total_of_terms from described
),

topped as (
    select *, max(total_of_terms) over (partition by user_no) as best from summed
),

scaled as (
    select
        *,
        total_of_terms - best
        - ln(sum(odds_of(total_of_terms, best)) over (partition by user_no)) as margin
    from topped
)

select * exclude (terms, total_of_terms, best), list_concat(terms, [margin]) as tree_inputs
from scaled;

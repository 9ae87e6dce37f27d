-- The cosine between a candidate's factors and the sum of those of the user's items.
-- Input:  candidates, pairs (of the users being served), factors
-- Output: feature (user_no, item_no, value)
with spread as (
    select
        pairs.user_no,
        unnest(generate_series(1, factors.size)) as column_no,
        unnest(factors.direction) as cell
    from factors
    inner join pairs on factors.via = pairs.item_no
),

summed as (
    select user_no, column_no, sum(on_grid(cell, 1048576)) as cell
    from spread
    group by user_no, column_no
),

tastes as (
    select user_no, list(cell order by column_no) as cells from summed
    group by user_no
),

measured as (
    select *, sqrt(list_dot_product(cells, cells)) as length from tastes
)

select
    candidates.user_no,
    candidates.item_no,
    list_dot_product(factors.direction, measured.cells) / nullif(measured.length, 0) as value
from factors
inner join candidates on factors.via = candidates.item_no
inner join measured on candidates.user_no = measured.user_no;

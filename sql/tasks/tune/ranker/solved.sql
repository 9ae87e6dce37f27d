-- Takes $stride of a Newton step from $weights, by Gauss-Jordan elimination. Only the terms in
-- $free may have a weight. The curvatures are positive definite, so no pivot is 0.
-- Input:  slopes (at these weights); $weights, $stride, $free
-- Output: one row (weights, explained). Where two results differ only in $free, the difference in
--         explained estimates the difference in fit.
with recursive equations as (
    select
        term,
        list_contains($free, term) as is_free,
        curvatures,
        list_dot_product(curvatures, $weights) + $stride * gradient as target
    from slopes
),

eliminated (done, term, cells) as (
    -- The equation of any other term says that its weight is 0.
    select
        0 as done,
        term,
        list_append(
            list_transform(curvatures, lambda cell, i: if( -- noqa: PRS,LT01,LT02
                is_free, cell, if(i = term, 1, 0)
            )), -- noqa: LT02
            if(is_free, target, 0)
        ) as cells
    from equations
    union all
    select
        mine.done + 1 as done,
        mine.term,
        list_transform(mine.cells, lambda cell, i: if( -- noqa: PRS,LT01,LT02
            mine.term = leading_row.term,
            cell / leading_row.cells[leading_row.term],
            cell - mine.cells[leading_row.term] * leading_row.cells[i]
            / leading_row.cells[leading_row.term]
        )) as cells
    from eliminated as mine
    inner join eliminated as leading_row on mine.done + 1 = leading_row.term
)

select
    list(round(eliminated.cells[-1], 6) + 0 order by eliminated.term) as weights,
    exact_sum(eliminated.cells[-1] * equations.target) / 2 as explained
from eliminated
inner join equations on eliminated.term = equations.term
where eliminated.done = len($weights);

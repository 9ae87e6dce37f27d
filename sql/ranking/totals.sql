-- The sum of each user's scores, on a grid (macros.sql).
-- Input:  scores
-- Output: totals (user_no, total)
with grids as (
    select user_no, 2 * count(*) * max(score) as grid
    from scores
    group by user_no
)

select scores.user_no, sum(on_grid(scores.score, grids.grid)) as total
from scores
inner join grids on scores.user_no = grids.user_no
group by scores.user_no;

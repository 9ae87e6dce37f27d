-- One model's part in a blend: its scores for a user, scaled to add up to $weight.
-- Input:  scores; $side, $weight (null leaves the scores as they are)
-- Output: rows of the batch's table shares (side, user_no, item_no, share)
insert into shares
with candidates as materialized (
    select * from scores
),

grids as (
    select
        user_no,
        2 * count(*) * max(score) as grid
    from candidates
    group by user_no
),

totals as (
    select
        candidates.user_no,
        sum((candidates.score + grids.grid) - grids.grid) as total
    from candidates
    inner join grids on candidates.user_no = grids.user_no
    group by candidates.user_no
)

select
    $side as side,
    candidates.user_no,
    candidates.item_no,
    coalesce($weight * candidates.score / nullif(totals.total, 0), candidates.score) as share
from candidates
inner join totals on candidates.user_no = totals.user_no;

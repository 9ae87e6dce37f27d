-- Adds one more part to a blend. Two numbers add alike in either order, so this needs no grid.
-- Input:  so_far, shares
-- Output: scores (user_no, item_no, score)
with parts as (
    select * from so_far
    union all
    select * from shares
)

select user_no, item_no, sum(score) as score
from parts
group by user_no, item_no;

-- One part of a blend: its scores for each user, scaled to add up to $mix.
-- Input:  scores, totals; $mix
-- Output: scores (user_no, item_no, score)
select
    scores.user_no,
    scores.item_no,
    coalesce($mix * scores.score / nullif(totals.total, 0), 0) as score
from scores
inner join totals on scores.user_no = totals.user_no;

-- Marks down an item that scores well mostly because it resembles the user's other good candidates.
-- A leader's score is divided by 1 + damping * echo / score, with both as shares of their sum over
-- the leaders. Any other item gets the user's strongest damping, and so stays behind all leaders.
-- Input:  scores, leaders, echoes (the last two as shares); $damping
-- Output: scores (user_no, item_no, score)
with dampers as materialized (
    select
        leaders.user_no,
        leaders.item_no,
        1 + coalesce($damping * echoes.score / nullif(leaders.score, 0), 0) as divisor
    from leaders
    left join echoes on leaders.user_no = echoes.user_no and leaders.item_no = echoes.item_no
),

strongest as (
    select user_no, max(divisor) as divisor
    from dampers
    group by user_no
)

select
    scores.user_no,
    scores.item_no,
    scores.score / coalesce(dampers.divisor, strongest.divisor) as score
from scores
inner join strongest on scores.user_no = strongest.user_no
left join dampers on scores.user_no = dampers.user_no and scores.item_no = dampers.item_no;

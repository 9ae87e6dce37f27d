-- For long lists, and for rules that pass over candidates: all other items of the blend follow the
-- ranker's candidates, in the blend's order. The first has half the last candidate's score.
-- Input:  ranked (chances.sql), blended
-- Output: scores (user_no, item_no, score)
with rest as materialized (
    select blended.*
    from blended
    anti join ranked on blended.user_no = ranked.user_no and blended.item_no = ranked.item_no
),

floors as (
    select user_no, min(score) as score from ranked
    group by user_no
),

ceilings as (
    select user_no, max(score) as score from rest
    group by user_no
)

select user_no, item_no, score from ranked
union all
select
    rest.user_no,
    rest.item_no,
    coalesce(floors.score / 2 * (rest.score / nullif(ceilings.score, 0)), 0) as score
from rest
inner join floors on rest.user_no = floors.user_no
inner join ceilings on rest.user_no = ceilings.user_no;

-- A leader's score is divided by 1 + damping * echo / score. Any other item gets the user's
-- strongest damping, and so stays behind all leaders.
-- Input:  cf.dampers, cf.undamped; the batch $first to $last; $damping
-- Output: scores (user_no, item_no, score)
create or replace temp view scores as
with leaders as (
    select
        *,
        1 + coalesce($damping * echo / nullif(score, 0), 0) as divisor
    from cf.dampers
    where user_no between $first and $last
),

strongest as (
    select
        user_no,
        max(divisor) as divisor
    from leaders
    group by user_no
)

select
    user_no,
    item_no,
    score / divisor as score
from leaders
union all
select
    others.user_no,
    others.item_no,
    others.score / strongest.divisor as score
from cf.undamped as others
inner join strongest on others.user_no = strongest.user_no
anti join leaders on others.user_no = leaders.user_no and others.item_no = leaders.item_no
where others.user_no between $first and $last;

-- Each user's list, with shares that add up to 1. A rule such as a pin may put a low score above a
-- high one, so the rank r gets the r-th largest share. A list with scores below 0 is first raised.
-- Input:  lists, reasons
-- Output: candidates, as in live/published.sql
with sorted as (
    select user_no, list_sort(list(coalesce(score, 0)), 'desc') as scores
    from lists
    group by user_no
),

raised as (
    select
        user_no,
        scores,
        -least(list_min(scores), 0) as lift,
        list_sum(scores) + len(scores) * lift as total
    from sorted
),

shares as (
    select
        user_no,
        generate_subscripts(scores, 1) as rank,
        (unnest(scores) + lift) / nullif(total, 0) as share
    from raised
)

select
    lists.user_no,
    lists.rank,
    lists.item_no,
    coalesce(lists.score, 0) as score,
    coalesce(shares.share, 0) as share,
    reasons.reason_no
from lists
left join shares on lists.user_no = shares.user_no and lists.rank = shares.rank
left join reasons on lists.reason = reasons.reason
order by lists.user_no, lists.rank;

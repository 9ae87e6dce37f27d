-- Each user's list, with shares that add up to 1. A list with scores below 0 is first raised.
-- What a rule pushed out (see with_pushed_out.sql) has no share.
-- Input:  lists (with plain_rank and phrase_no), items (a renumbering)
-- Output: candidates, as in live/published.sql
with totals as (
    select
        user_no,
        -least(min(score), 0) as lift,
        sum(score) - count(*) * least(min(score), 0) as total
    from lists
    where rank <= 1000
    group by user_no
)

select
    lists.user_no,
    lists.rank,
    items.shared_no as item_no,
    coalesce(lists.score, 0) as score,
    coalesce(if(lists.rank <= 1000, (lists.score + totals.lift) / nullif(totals.total, 0), 0), 0)
        as share,
    lists.phrase_no as reason_no,
    lists.plain_rank
from lists
inner join items on lists.item_no = items.own_no
left join totals on lists.user_no = totals.user_no;

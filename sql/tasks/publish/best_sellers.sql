-- A stranger's list, and after it every other best-seller, so that a narrow filter finds some too.
-- Input:  leaders, rest, reasons
-- Output: best_sellers, as in live/published.sql
with both_lists as (
    select 1 as turn, rank, item_no, reason from leaders
    union all
    select 2 as turn, rank, item_no, reason from rest
    anti join leaders using (item_no)
)

select
    row_number() over (order by both_lists.turn, both_lists.rank) as rank,
    both_lists.item_no,
    reasons.reason_no
from both_lists
left join reasons on both_lists.reason = reasons.reason
order by rank;

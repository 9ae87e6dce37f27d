-- The strongest claim on each listed item. A claim that names one of the user's own items comes
-- before all others.
-- Input:  claims (of all votings, with is_own, reason_no, and a place that is the voting's own)
-- Output: best (user_no, item_no, reason_no, because_no, is_own, portion), where portion is the
--         part of the item's score that the reason accounts for, unless it is_own
-- Ties:   go to the earlier place.
with weighed as (
    select *, greatest(strength, 1e-300) * (1 - place * 1e-10) as weight from claims
),

-- The negative inverse keeps the order of the others, and puts them all last.
ordered as (
    select *, if(is_own, weight, -1 / weight) as standing from weighed
)

select
    user_no,
    item_no,
    arg_max(reason_no, standing) as reason_no,
    nullif(arg_max(because_no, standing), 0) as because_no,
    bool_or(is_own) as is_own,
    coalesce(max(strength) / nullif(sum(on_grid(share, 65536)), 0), 0) as portion
from ordered
group by user_no, item_no;

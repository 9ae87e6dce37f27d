-- Under --trend or --boost, the factor is the reason where it accounts for more of the score than
-- the best claim does, unless that claim names one of the user's own items.
-- Input:  best (from best_claims.sql), factors (item_no, rise); the factor's $reason_no
-- Output: best
with compared as (
    select
        best.*,
        greatest(factors.rise, 1) as rise,
        not best.is_own and significant(factors.rise - 1) > significant(best.portion) as is_lifted
    from best
    inner join factors on best.item_no = factors.item_no
)

select
    user_no,
    item_no,
    if(is_lifted, $reason_no, reason_no) as reason_no,
    case when not is_lifted then because_no end as because_no,
    is_own,
    if(is_lifted, rise - 1, portion) / rise as portion
from compared;

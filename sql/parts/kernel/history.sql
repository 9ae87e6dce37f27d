-- How strong each user's tie to each item is. This runs twice: for everyone, with no recency, to
-- make the links; and for the users being served, with it, to vote.
-- Counts and quantities add up over the pair's events; otherwise its best event counts.
-- Input:  log (from event_values.sql); $weight, $recency
-- Output: history (user_no, item_no, weight)
with faded as (
    select user_no, item_no, value * power(1 + steps_back, -$recency) as value
    from log
),

-- exact_sum keeps 18 decimals, so a pair whose events have all faded is added up in a smaller unit.
scaled as (
    select
        *,
        case
            when $recency > 0 and $weight in ('count', 'quantity')
                then power(2, floor(log2(max(value) over (partition by user_no, item_no))))
            else 1
        end as unit
    from faded
)

select
    user_no,
    item_no,
    case
        when $weight in ('count', 'quantity') then exact_sum(value / unit) * max(unit)
        else max(value)
    end as weight
from scaled
group by user_no, item_no;

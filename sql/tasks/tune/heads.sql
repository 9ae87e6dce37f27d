-- The best rows of a shortlist under the trend, from which `tune` estimates a blend.
-- Input:  shortlist, factors; $n
-- Output: shortlist
-- Ties:   go to the smaller id.
with heads as (
    select
        shortlist.user_no,
        max_by(
            shortlist.item_no, ordering(shortlist.share * factors.factor, shortlist.item_no), $n
        ) as items
    from shortlist
    inner join factors on shortlist.item_no = factors.item_no
    group by shortlist.user_no
),

chosen as (
    select user_no, unnest(items) as item_no from heads
)

select shortlist.*
from shortlist
semi join chosen on shortlist.user_no = chosen.user_no and shortlist.item_no = chosen.item_no;

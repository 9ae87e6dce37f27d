-- For --pin: a pinned row has that as its only reason.
-- Input:  reasons, lists, pins; the reason's $kind and $wording
-- Output: reasons
select reasons.*
from reasons
anti join pins on reasons.item_no = pins.item_no
union all
select
    lists.user_no,
    lists.rank,
    lists.item_no,
    lists.score,
    $kind as kind,
    cast(null as varchar) as cause,
    $wording as wording,
    cast(null as integer) as because_no,
    lists.score as contribution,
    cast(null as varchar) as detail
from lists
semi join pins on lists.item_no = pins.item_no;

-- For `explain` under --pin: the pin is a pinned row's only reason.
-- Input:  reasons, lists, pins; the pin's $reason_no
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
    $reason_no as reason_no,
    cast(null as integer) as because_no,
    lists.score as contribution
from lists
semi join pins on lists.item_no = pins.item_no;

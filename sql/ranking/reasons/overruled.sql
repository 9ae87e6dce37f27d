-- Gives the pinned rows, or the fallback's rows, that rule as their reason.
-- Input:  lists; its column $marked, which is true for those rows; the rule's $reason_no
-- Output: lists
select
    * replace (
        if($marked, $reason_no, reason_no) as reason_no,
        case when not $marked then because_no end as because_no
    )
from lists;

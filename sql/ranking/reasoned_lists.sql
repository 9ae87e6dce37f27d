-- The lists with the best reason for each item. A fallback's rows have the fallback as theirs.
-- Input:  lists, reasons; the fallback's $kind and $wording, or null
-- Output: lists, with kind, cause, wording, because_no and detail
select
    lists.*,
    coalesce(reasons.kind, cast($kind as varchar)) as kind,
    reasons.cause,
    coalesce(reasons.wording, cast($wording as varchar)) as wording,
    reasons.because_no,
    reasons.detail
from lists
left join reasons on lists.user_no = reasons.user_no and lists.item_no = reasons.item_no;

-- The lists with the best reason for each item. A fallback's rows have the fallback as theirs.
-- Input:  lists, reasons; $fallback (its name, or null)
-- Output: lists, with kind, because_no and detail
select
    lists.*,
    coalesce(reasons.kind, cast($fallback as varchar)) as kind,
    reasons.because_no,
    reasons.detail
from lists
left join reasons on lists.user_no = reasons.user_no and lists.item_no = reasons.item_no;

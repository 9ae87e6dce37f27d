-- Puts beside each reason all that its words depend on, and no null among it. Rows that agree in
-- reason_no, cause_no, about_no, verb and times read alike.
-- Input:  reasons (with user_no, item_no, reason_no and because_no), verbs; the numbers of the
--         reasons that are $with_verb, $with_times and $with_detail
-- Output: reasons, with cause_no, about_no, verb and times
select
    reasons.*,
    coalesce(reasons.because_no, 0) as cause_no,
    if(list_contains($with_detail, reasons.reason_no), reasons.item_no, 0) as about_no,
    if(list_contains($with_verb, reasons.reason_no), coalesce(verbs.verb, 'chose'), '') as verb,
    if(list_contains($with_times, reasons.reason_no), coalesce(verbs.times, 1), 1) as times
from verbs
right join reasons on verbs.user_no = reasons.user_no and verbs.item_no = reasons.because_no;

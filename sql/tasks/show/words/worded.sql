-- Puts each reason's phrase beside it.
-- Input:  reasons (with phrase_no), phrases
-- Output: reasons, with kind, because_id, because_title and reason
select
    reasons.* exclude (phrase_no),
    phrases.kind,
    phrases.because_id,
    phrases.because_title,
    phrases.reason
from reasons
inner join phrases on reasons.phrase_no = phrases.phrase_no;

-- One row for each different sentence that the reasons need.
-- Input:  keyed
-- Output: sentences (phrase_no, reason_no, cause_no, about_no, verb, times)
select
    cast(row_number() over (order by reason_no, cause_no, about_no, verb, times) as integer)
        as phrase_no,
    reason_no,
    cause_no,
    about_no,
    verb,
    times
from keyed
group by reason_no, cause_no, about_no, verb, times;

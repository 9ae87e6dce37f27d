-- The reasons of the stored lists, and under numbers below 0 those of the fillers.
-- Input:  phrases (phrase_no, because_no, reason), line, items (a renumbering)
-- Output: reasons, as in live/published.sql
select
    phrases.phrase_no as reason_no,
    replace(phrases.reason, chr(0), '') as reason,
    items.shared_no as because_item_no
from phrases
left join items on phrases.because_no = items.own_no
where phrases.reason is not null
union all
select distinct reason_no, reason, cast(null as integer) as because_item_no
from line;

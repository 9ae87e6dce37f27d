-- How many events have an id that a CSV file must change, so that no spreadsheet runs it.
-- Input:  events; the patterns $formula and $number, which is harmless
-- Output: one row (size)
select count(*) as size
from events
where
    (regexp_matches(user_id, $formula) and not regexp_matches(user_id, $number))
    or (regexp_matches(item_id, $formula) and not regexp_matches(item_id, $number));

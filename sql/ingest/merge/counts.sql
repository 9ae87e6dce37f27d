-- What becomes of the incoming rows.
-- Input:  incoming, judged (of admitted_rows, and perhaps of recorded events)
-- Output: one row: how many repeat a pair, fall under --min-rating, or are of erased people
select
    count(*) filter (where user_id is not null and not is_latest) as merged,
    count(*) filter (where is_latest and not passes) as filtered,
    (select count(*) from incoming) - count(*) as erased
from judged
where position >= 0;

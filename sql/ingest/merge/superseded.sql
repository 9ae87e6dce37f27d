-- The rows that are not the latest of their pair. Only pairs whose hash repeats are sorted.
-- Input:  the table $log, with the columns of incoming
-- Output: superseded (position); temporary, as the transaction of a load may not write to cf
-- Ties:   the latest row counts, by time and then by position. No time is the earliest.
create or replace temp table superseded as
with repeated as (
    select hash(user_id, item_id) as pair
    from query_table($log)
    where user_id is not null
    group by pair
    having count(*) > 1
)

select position
from query_table($log)
where user_id is not null and hash(user_id, item_id) in (select repeated.pair from repeated)
qualify row_number() over (
    partition by user_id, item_id order by rated_at desc nulls last, position desc
) > 1;

-- Adds to the reasons of `again` how often the user has had the item.
-- Input:  reasons, log (from event_values.sql)
-- Output: reasons
with times as (
    select user_no, item_no, count(*) as size
    from log
    group by user_no, item_no
)

select
    reasons.* exclude (detail),
    case when times.size = 1 then 'once' else concat(times.size, ' times') end as detail
from reasons
inner join times on reasons.user_no = times.user_no and reasons.item_no = times.item_no;

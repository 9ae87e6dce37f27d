-- Each reason once, since many lists have the same.
-- Input:  worded (reason)
-- Output: reasons, as in live/published.sql
select row_number() over (order by reason) as reason_no, reason
from worded
where reason is not null
group by reason;

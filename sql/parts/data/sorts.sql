-- One event for each sort that meanings.sql can tell apart, to find which meanings a log has.
-- Input:  events
-- Output: events (event, quantity, basket_id)
select distinct
    event,
    cast(sign(quantity) as double) as quantity,
    case when basket_id is not null then '' end as basket_id
from events;

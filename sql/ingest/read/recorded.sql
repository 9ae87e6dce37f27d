-- The events that a published model has recorded. cfsql wrote them, so nothing is guessed.
-- Input:  spooled_rows (user, item, rating, time, basket, event and quantity, as text)
-- Output: cf.recorded (the columns of events, position, fault)
create or replace table cf.recorded as
select
    c1 as user_id,
    c2 as item_id,
    cast(c3 as double) as rating,
    cast(cast(c4 as timestamptz) as timestamp) as rated_at,
    c5 as basket_id,
    c6 as event,
    cast(c7 as double) as quantity,
    row_number() over () as position,
    case when c1 is null then 'no user' end as fault
from spooled_rows;

-- For --append: the stored events of the incoming pairs, less those that come again. Equal events
-- are matched one to one. One that was stored without basket, kind and quantity matches any.
-- Input:  incoming, cfsql_events
-- Output: retained (the columns of incoming), with negative positions, the latest highest
create or replace temp table retained as
with touched as (
    select stored.*
    from store.cfsql_events as stored
    semi join incoming
        on
            stored.user_id is not distinct from incoming.user_id
            and stored.item_id = incoming.item_id
),

bare as (
    select * replace (null as basket_id, null as event, null as quantity) from incoming
    where basket_id is not null or event is not null or quantity is not null
),

leftover as (
    select * exclude (is_latest) from touched
    except all
    (
        select * exclude (position) from incoming
        union all
        select * exclude (position) from bare
    )
),

latest as (
    select distinct * exclude (is_latest) from touched
    where is_latest
)

select
    leftover.*,
    -row_number() over () - case when latest.item_id is null then 1::bigint << 40 else 0 end
        as position
from leftover
left join latest
    on
        leftover.user_id = latest.user_id
        and leftover.item_id = latest.item_id
        and leftover.rating is not distinct from latest.rating
        and leftover.rated_at is not distinct from latest.rated_at
        and leftover.basket_id is not distinct from latest.basket_id
        and leftover.event is not distinct from latest.event
        and leftover.quantity is not distinct from latest.quantity;

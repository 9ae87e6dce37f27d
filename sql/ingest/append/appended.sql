-- The histories that an append changes, whole, as they will be. An incoming row that equals a
-- stored event is that event, one to one. A stored event without basket, kind and quantity
-- equals any row with its other values.
-- Input:  incoming, incoming_lines, touched; $min_rating, $replace
-- Output: unseen and replaced (the events that come and go); changed_histories; appended (the
--         columns of incoming, where stored events have negative positions, the latest highest)
create or replace temp table unseen as
select * exclude (position) from incoming
except all
select * exclude (is_latest) from touched;

create or replace temp table replaced as
select * from (
    select * exclude (is_latest) from touched
    where
        line_key($replace, user_id, item_id, rated_at, basket_id, event) in (from incoming_lines)
    except all
    select * exclude (position) from incoming
) as superseded_lines;

-- The file's order decides between events of one time only where it brings news of that time.
-- Otherwise an old file that came again would undo a later one.
create or replace temp table taken as
with news as (
    select * from unseen
    union all
    select * exclude (is_latest) from touched
    where is_latest and $min_rating is not null and not coalesce(rating >= $min_rating, false)
)

select incoming.*
from incoming
semi join news
    on
        history(incoming.user_id, incoming.item_id, incoming.basket_id)
        is not distinct from history(news.user_id, news.item_id, news.basket_id)
        and incoming.rated_at is not distinct from news.rated_at;

create or replace temp table changed_histories as
select history(user_id, item_id, basket_id) as history from taken
union
select history(user_id, item_id, basket_id) as history from replaced;

create or replace temp table appended as
with retained as (
    select touched.* exclude (is_latest)
    from touched
    semi join changed_histories on history(user_id, item_id, basket_id) is not distinct from history
    except all
    (
        select * from replaced
        union all
        select * exclude (position) from taken
        union all
        select * exclude (position) replace (null as basket_id, null as event, null as quantity)
        from taken
        where basket_id is not null or event is not null or quantity is not null
    )
),

latest as (
    select distinct * exclude (is_latest) from touched
    where is_latest
)

select
    retained.*,
    -row_number() over () - case when latest.item_id is null then 1::bigint << 40 else 0 end
        as position
from retained
left join latest
    on
        retained.user_id = latest.user_id
        and retained.item_id = latest.item_id
        and retained.rating is not distinct from latest.rating
        and retained.rated_at is not distinct from latest.rated_at
        and retained.basket_id is not distinct from latest.basket_id
        and retained.event is not distinct from latest.event
        and retained.quantity is not distinct from latest.quantity
union all
select * from taken;

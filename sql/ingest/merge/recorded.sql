-- The recorded events as they will be, and which of them count. One that an export also has does
-- not: the two are the same if user, item, meaning and basket agree, or the time where either has
-- no basket. It stays in cfsql_recorded, so that it counts again if a later export lacks it.
-- Input:  held (the stored recorded events in question, with negative positions), arrived; the
--         table $exports; the macros admitted and meanings_of; $is_view (whether a shop's own
--         tables stand behind arrived, so that values may have been corrected); $is_replacing
-- Output: next_recorded (the columns of cfsql_recorded, position, was_counted)
create or replace temp view recorded_rows as
with news as (
    select * from admitted('arrived')
)

-- A target may send an event again, which then takes the place of the stored one.
select held.* from held
anti join news
    on
        (held.user_id, held.item_id, held.rated_at, held.basket_id, held.event, held.event_id)
        is not distinct from
        (news.user_id, news.item_id, news.rated_at, news.basket_id, news.event, news.event_id)
        and (
            $is_view
            or (held.rating, held.quantity) is not distinct from (news.rating, news.quantity)
        )
union all by name
select * replace (position + (1::bigint << 40) as position) from news;

create or replace temp view rival_rows as
select * from query_table($exports) as exports
semi join recorded_rows
    on
        exports.item_id = recorded_rows.item_id
        and exports.user_id is not distinct from recorded_rows.user_id;

create or replace temp table next_recorded as
with compared as (
    select
        mine.user_id,
        mine.item_id,
        mine.rating,
        mine.rated_at,
        mine.basket_id,
        mine.event,
        mine.quantity,
        mine.event_id,
        mine.position,
        mine.is_counted as was_counted,
        not exists (
            select 1 from meanings_of('rival_rows') as rival
            where
                rival.user_id is not distinct from mine.user_id
                and rival.item_id = mine.item_id
                and rival.meaning = mine.meaning
                and coalesce(rival.basket_id = mine.basket_id, rival.rated_at = mine.rated_at)
        ) as is_counted
    from meanings_of('recorded_rows') as mine
)

-- What --replace takes out of an export is gone, even if it was also recorded.
select * from compared
where not ($is_replacing and is_counted and was_counted is false);

-- What an append will do to the stored tables, row by row, and what they will then hold.
-- Input:  judged, the tables of touched.sql and appended.sql, next_recorded, replaced, ratings,
--         cfsql_details
-- Output: added_ratings, updated_ratings, removed_ratings, removed_details, added_recorded,
--         removed_recorded; the views future_ratings and future_times; one row of counts
create or replace temp table latest_ratings as
select
    user_id,
    item_id,
    rating,
    rated_at,
    position
from judged
where is_latest and passes;

create or replace temp table added_ratings as
select * exclude (position) from latest_ratings
anti join touched_ratings using (user_id, item_id)
order by position;

create or replace temp table updated_ratings as
select
    stored.row_no,
    latest.rating,
    latest.rated_at
from touched_ratings as stored
inner join latest_ratings as latest using (user_id, item_id)
where (stored.rating, stored.rated_at) is distinct from (latest.rating, latest.rated_at);

create or replace temp table removed_ratings as
select row_no from touched_ratings
semi join changed_histories on history(user_id, item_id, null::varchar) is not distinct from history
anti join latest_ratings using (user_id, item_id);

create or replace temp table removed_details as
select row_no from touched_details
semi join changed_histories on history(user_id, item_id, basket_id) is not distinct from history;

create or replace temp view earlier_recorded as
select * exclude (row_no) from touched_recorded;

create or replace temp view later_recorded as
select * exclude (position, was_counted) from next_recorded;

create or replace temp table changed_recorded as
select * from histories_that_differ('earlier_recorded', 'later_recorded');

create or replace temp table removed_recorded as
select row_no from touched_recorded
semi join changed_recorded on history(user_id, item_id, basket_id) is not distinct from history;

create or replace temp table added_recorded as
select * exclude (position, was_counted) from next_recorded
semi join changed_recorded on history(user_id, item_id, basket_id) is not distinct from history
order by position;

create or replace temp view future_ratings as
select user_id, item_id from store.ratings
where rowid not in (from removed_ratings)
union all
select user_id, item_id from added_ratings;

create or replace temp view future_times as
select rated_at from store.ratings
where rowid not in (from removed_ratings) and rowid not in (select row_no from updated_ratings)
union all
select rated_at from store.cfsql_details
where rowid not in (from removed_details)
union all
select rated_at from judged
where passes;

with news as (
    select * from next_events
    except all
    select * exclude (is_latest) from present
)

select
    (select count(*) from news) as unseen,
    (select count_if(not is_counted and was_counted is not false) from next_recorded) as twins,
    (select count(*) from replaced) as replaced,
    (select count(*) from added_ratings) as added,
    (select count(*) from removed_ratings) as removed,
    (select count(*) from changed_histories) as histories;

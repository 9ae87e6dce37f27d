-- The histories that an append changes, whole, as they will be.
-- Input:  touched, present, taken, kept_exports, next_exports, next_recorded
-- Output: next_events (of all touched histories); changed_histories; appended (the columns of
--         incoming, where stored events have negative positions, the latest highest); the macro
--         histories_that_differ
create or replace temp macro histories_that_differ(earlier, later) as table
    with gone as (
        select * from query_table(earlier)
        except all
        select * from query_table(later)
    ),

    come as (
        select * from query_table(later)
        except all
        select * from query_table(earlier)
    )

    select history(user_id, item_id, basket_id) as history from gone
    union
    select history(user_id, item_id, basket_id) as history from come;

create or replace temp view counted_recorded as
select * exclude (event_id, was_counted, is_counted) from next_recorded
where is_counted;

create or replace temp view next_events as
select * from next_exports
union all
select * exclude (position) from counted_recorded;

create or replace temp view touched_events as
select * exclude (is_latest) from touched;

create or replace temp table changed_histories as
select history from histories_that_differ('touched_events', 'next_events')
union
select history(user_id, item_id, basket_id) as history from taken;

create or replace temp table appended as
with retained as (
    select * from kept_exports
    union all
    select * exclude (position) from counted_recorded
    where position < 0
),

latest as (
    select distinct * exclude (is_latest) from present
    where is_latest
),

placed as (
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
    select * from taken
    union all
    select * from counted_recorded
    where position >= 0
)

select * from placed
semi join changed_histories on history(user_id, item_id, basket_id) is not distinct from history;

-- Empty tables for what a load may bring. It fills those that it has rows for.
-- Output: arrived (events that a target has recorded), arrived_merges, incoming (an export's rows)
create or replace temp table arrived (
    user_id varchar,
    item_id varchar,
    rating double,
    rated_at timestamp,
    basket_id varchar,
    event varchar,
    quantity double,
    event_id varchar,
    position bigint
);

create or replace temp table arrived_merges (
    visitor_id varchar, merged_at timestamp, user_id varchar
);

create or replace temp view incoming as
select * exclude (event_id) from arrived
where false;

create or replace temp view all_arrivals as
select * from incoming
union all
select * exclude (event_id) from arrived;

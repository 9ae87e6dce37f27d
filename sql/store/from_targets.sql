-- What the database shares with its targets. Running it again changes nothing.
-- Output: cfsql_recorded, cfsql_merges, cfsql_erasures
create table if not exists cfsql_recorded (
    user_id varchar,
    item_id varchar,
    rating double,
    rated_at timestamp,
    basket_id varchar,
    event varchar,
    quantity double,
    event_id varchar,
    is_counted boolean
);
comment on table cfsql_recorded is 'Events from targets; those that no export has are in events';

create table if not exists cfsql_merges (visitor_id varchar, merged_at timestamp, user_id varchar);
comment on table cfsql_merges is 'The events of a visitor up to merged_at belong to the user';

create table if not exists cfsql_erasures (
    digest varchar, key varchar, erased_at timestamp, lifted_at timestamp
);
comment on table cfsql_erasures is 'Who was erased, as sha256(key || sha256(user_id))';

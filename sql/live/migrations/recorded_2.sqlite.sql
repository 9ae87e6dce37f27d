-- From format 1 to 2, in SQLite. cfsql gives the connection the functions receipt and sha256.
-- Output: events, erasures, trials and cfsql_format, as in recorded.sql. cfsql adds the new tables

-- SQLite can add no primary key to a table, so the events are copied, in their order.
alter table events rename to old_events;
create table events (
    user_id text not null,
    item_id text not null,
    time timestamptz not null,
    event text,
    quantity double precision,
    rating double precision,
    basket_id text,
    placement text,
    event_id text,
    receipt text,
    event_no integer primary key autoincrement
);
insert into events (user_id, item_id, time, event, quantity, rating, basket_id)
select user_id, item_id, time, event, quantity, rating, basket_id from old_events
order by rowid;
drop table old_events;
create index events_by_user on events (user_id, time);
create index events_by_pair on events (user_id, item_id);
create index events_by_time on events (time);
create unique index events_by_receipt on events (receipt)
where receipt is not null;
update or ignore events
set receipt = receipt(user_id, item_id, time, event, quantity, rating, basket_id, null, null);

-- Format 1 has the plain SHA-256 of an id, which is the inner hash of a digest.
alter table erasures add column key text not null default '';
alter table erasures add column lifted_at timestamptz;
update erasures set key = (select lower(hex(randomblob(16))));
update erasures set digest = sha256(key || digest);

alter table trials add column placement text;
alter table trials add column control_placement text;
alter table trials add column ended_at timestamptz;

drop table cfsql_format;
create table cfsql_format (version integer primary key);
insert into cfsql_format values (1);

-- A publication that was killed has left these.
drop table if exists publisher;

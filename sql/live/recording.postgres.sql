-- PostgreSQL's functions for events and merges. Each {name} stands for that file's statements.
-- Output: hold_erasures, erased_at, sample_anew, take_event, move_impression, merge_users

-- Writers share this lock, and an erasure takes it alone. So no event slips past an erasure.
create or replace function hold_erasures() returns void
language sql
as $body$ select pg_advisory_xact_lock_shared(hashtext('cfsql'), 1) $body$;

-- The time up to which a user is erased, or null.
create or replace function erased_at(user_id text) returns timestamptz
language plpgsql stable set search_path = cfsql, pg_temp
as $body$
begin
    return (
        select max(erasures.erased_at) from erasures
        where
            digest = any(array(select hashed(key || hashed($1)) from erasure_keys))
            and (lifted_at is null or lifted_at < erasures.erased_at)
    );
end
$body$;

-- pg_stats has samples of ids only where a shop's view kept guards.postgres.sql from ending that.
-- Only a table's owner may take new ones.
create or replace function sample_anew() returns void
language plpgsql security definer set search_path = cfsql, pg_temp
as $body$
declare
    sampled text;
begin
    for sampled in
        select distinct tablename from pg_stats where schemaname = 'cfsql' and attname = 'user_id'
    loop
        execute format('analyze %I', sampled);
    end loop;
end
$body$;

-- Every event passes here, whoever inserts it. recording.py does the same for SQLite.
create or replace function take_event() returns trigger
language plpgsql security definer set search_path = cfsql, pg_temp
as $body$
begin
    if greatest(abs(new.quantity), abs(new.rating)) > 1e12 then  -- NaN is the greatest of all
        raise invalid_parameter_value using
            message = 'A quantity or a rating must be a number within a trillion of 0.';
    elsif new.time < '1970-01-01Z' then
        raise invalid_parameter_value using message = 'A time must be in 1970 or later.';
    end if;
    perform hold_erasures();
    new.receipt := coalesce(new.receipt, receipt(
        new.user_id, new.item_id, new.time, new.event, new.quantity, new.rating, new.basket_id,
        new.placement, new.event_id
    ));
    if new.time is null or new.time > clock_timestamp() then
        new.time := now();
    end if;
    if new.time <= erased_at(new.user_id)
        or exists (select from events where receipt = new.receipt)
        or exists (select from impressions where receipt = new.receipt)
    then
        return null;
    end if;
    new.user_id := coalesce((
        select user_id from merges where visitor_id = new.user_id and merged_at >= new.time
        order by merged_at limit 1
    ), new.user_id);
    return case when new.time <= erased_at(new.user_id) then null else new end;
end
$body$;

-- An impression is inserted first and moved afterwards, so that its sender sees one row inserted.
create or replace function move_impression() returns trigger
language plpgsql security definer set search_path = cfsql, pg_temp
as $body$
begin
    if exists (
        with events as (select new.event, new.quantity, new.basket_id)
        select from ({meanings}) as judged where meaning = 'impression'
    ) then
        delete from events where event_no = new.event_no;
        insert into impressions values (
            new.user_id, new.item_id, new.time, new.event, new.quantity, new.rating, new.basket_id,
            new.placement, new.event_id, new.receipt
        )
        on conflict do nothing;
    end if;
    return null;
end
$body$;

-- Gives a visitor's events to the user who logs in, and returns how many. It has its caller's
-- rights. merging.py does the same for SQLite.
create or replace function merge_users(visitor_id text, user_id text) returns integer
language plpgsql set search_path = cfsql, pg_temp
as $body$
#variable_conflict use_column
<<given>>
declare
    visitor_id text := $1;
    user_id text := $2;
    merged_at timestamptz := clock_timestamp();
    erased_at timestamptz;
    moved integer := 0;
begin
    if $1 is null or $2 is null then
        raise invalid_parameter_value using message = 'A merge needs a visitor and a user.';
    elsif $1 = $2 then
        return 0;
    end if;
    perform hold_erasures();
    erased_at := erased_at($2);
    if (select relkind from pg_class where oid = 'events'::regclass) = 'r' then
        moved := (select count(*) from (select from events where user_id = $1 limit 10001) as few);
        if moved > 10000 then
            raise program_limit_exceeded using
                message = 'The visitor has more than 10,000 events, which is the limit of a merge.';
        end if;
        {merge_events}
    end if;
    {merge}
    return moved;
end
$body$;

create or replace function merge_users(visitor_id text, user_id bigint) returns integer
language sql
as $body$ select cfsql.merge_users($1, $2::text) $body$;

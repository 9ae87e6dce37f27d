-- PostgreSQL's functions. Each {name} stands for that file's query, with the arguments filled in.
-- The two that give lists run with their owner's rights, so a caller needs only the schema's usage.
-- Output: recommend, similar_items, arm, recommend_in_trial, and two that those use

do $body$ begin
    create type listed_item as (
        rank bigint, item_id text, score double precision, title text, reason text
    );
exception when duplicate_object then null;
end $body$;

-- An array's elements, under the name by which SQLite gives those of a list.
create or replace function json_each(list text [])
returns table (key bigint, value text)
language sql immutable
as 'select place, element from unnest(list) with ordinality as each (element, place)';

-- Checks the arguments of a list, and counts the columns that its filter names.
create or replace function filter_names(n integer, filter text []) returns integer
language plpgsql stable set search_path = cfsql, pg_temp
as $body$
declare
    names text[] := array(select distinct split_part(one, '=', 1) from unnest(filter) as one);
    unknown text := (select min(one) from unnest(names) as one
                     where one not in (select name from attribute_names));
begin
    if n is null or n not between 1 and 1000 then
        raise invalid_parameter_value using message = 'n must be a whole number from 1 to 1,000.';
    elsif unknown is not null then
        raise invalid_parameter_value using
            message = format('The catalogue has no column %L.', unknown);
    end if;
    return cardinality(names);
end
$body$;

-- One plan serves every call, and it runs in one process, which keeps the order of the queue.
create or replace function recommend(
    user_id text default null,
    items text [] default '{}',
    n integer default 10,
    exclude text [] default '{}',
    filter text [] default '{}',
    personal boolean default true
)
returns setof listed_item
language plpgsql stable security definer
set search_path = cfsql, pg_temp
set plan_cache_mode = force_generic_plan
set max_parallel_workers_per_gather = 0
set jit = off
as $body$
#variable_conflict use_column
<<given>>
declare
    user_id text := $1;
    items text[] := array_remove($2, null);
    n integer := $3;
    exclude text[] := array_remove($4, null);
    filter text[] := $5;
    personal boolean := $6;
    filter_names integer := filter_names(n, filter);
begin
    return query {recommend}
end
$body$;

create or replace function similar_items(
    item_id text, n integer default 10, exclude text [] default '{}', filter text [] default '{}'
)
returns setof listed_item
language plpgsql stable security definer
set search_path = cfsql, pg_temp
set plan_cache_mode = force_generic_plan
set jit = off
as $body$
#variable_conflict use_column
<<given>>
declare
    item_id text := $1;
    n integer := $2;
    exclude text[] := array_remove($3, null);
    filter text[] := $4;
    filter_names integer := filter_names(n, filter);
begin
    return query {similar}
end
$body$;

-- The user's arm in the current trial, or null without one. trial.py draws the same lot.
create or replace function arm(user_id text) returns text
language sql stable strict security definer set search_path = cfsql, pg_temp
as $body$
    select case when lot / 2.0 ^ 32 < control_share then 'control' else 'model' end
    from (
        select
            control_share,
            ('x' || encode(substr(sha256(convert_to(trial_no || ':' || $1, 'UTF8')), 1, 4), 'hex'))
                ::bit(32)::bigint as lot
        from trials
        order by trial_no desc
        limit 1
    ) as trial
$body$;

-- The list of the user's arm, recorded as the server would record it. It has its caller's rights.
create or replace function recommend_in_trial(
    user_id text,
    items text [] default '{}',
    n integer default 10,
    exclude text [] default '{}',
    filter text [] default '{}'
)
returns table (rank bigint, item_id text, score double precision, title text, reason text, arm text)
language plpgsql set search_path = cfsql, pg_temp
as $body$
#variable_conflict use_column
declare
    trial trials := (select trials from trials order by trial_no desc limit 1);
    drawn text := coalesce(arm($1), 'model');
begin
    if trial.trial_no is null or trial.control_model is not null then
        raise 'No trial against the best-sellers is running. Add a row to cfsql.trials.';
    end if;
    return query
    with list as (select * from recommend($1, $2, $3, $4, $5, drawn = 'model')),
    assigned as (
        insert into assignments select $1, trial.trial_no, drawn, now() where $1 is not null
        on conflict do nothing
    ),
    recorded as (
        insert into shown select $1, now(), array(select item_id from list order by rank)
        where $1 is not null
    )
    select list.*, drawn from list order by rank;
end
$body$;

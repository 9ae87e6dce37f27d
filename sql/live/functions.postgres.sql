-- PostgreSQL's list functions. They run with their owner's rights, so a caller needs only the
-- schema's usage. A stable function reads one snapshot.
-- {variables} and {steps} come from cfsql/serving/lists_steps.py. Any other {name} stands for that
-- file's query, which reads its parameters from the block `asked`. Each call sets up its whole
-- plan, so {name -flag} is the query without the parts for that flag.
-- Output: recommend, similar_items, rank_items, and what those use

do $body$ begin
    create type listed_item as (
        rank bigint, item_id text, score double precision, title text, reason text
    );
exception when duplicate_object then null;
end $body$;

-- The elements of a list or a map, under the name by which SQLite gives them.
create or replace function json_each(list text [])
returns table (key bigint, value text)
language sql immutable
as 'select place, element from unnest(list) with ordinality as each (element, place)';

create or replace function json_each(map jsonb)
returns table (key text, value text)
language sql immutable
as 'select * from jsonb_each_text(map)';

create or replace function check_call(
    placement text, n integer, items text [], most integer, filter text []
)
returns void
language plpgsql stable set search_path = cfsql, pg_temp
as $body$
declare
    fault text;
begin
    if n is null or n not between 1 and 1000 then
        fault := 'n must be a whole number from 1 to 1,000.';
    elsif cardinality(items) > most then
        fault := format('items has %s values, and the limit is %s.', cardinality(items), most);
    elsif placement not in (select name from placements) then
        fault := format('No placement is named %L.', placement);
    elsif cardinality(filter) > 0 then
        select format('The catalogue has no column %L.', split_part(one, '=', 1)) into fault
        from unnest(filter) as one
        where not exists (select from attribute_names where starts_with(one, name || '='));
    end if;
    if fault is not null then
        raise invalid_parameter_value using message = fault;
    end if;
end
$body$;

create or replace function recommend(
    user_id text default null,
    items text [] default '{}',
    n integer default 10,
    exclude text [] default '{}',
    filter text [] default '{}',
    personal boolean default true,
    placement text default null,
    skipped integer default 0,
    capped boolean default true
)
returns setof listed_item
language plpgsql stable security definer
{settings}
as $body$
#variable_conflict use_column
<<asked>>
declare
    user_id text := $1;
    items text[] := nullif(array_remove($2, null), '{}');
    n integer := $3;
    exclude text[] := nullif(array_remove($4, null), '{}');
    filter text[] := nullif(array_remove($5, null), '{}');
    personal boolean := $6;
    placement text := $7;
    skipped integer := $8;
    capped boolean := $9;
    {variables}
begin
    perform check_call(placement, n, items, 100, filter);
    {steps}
    if is_ruled or has_undone then
        return query select row_number() over () + skipped, * from ({recommend}) as listed;
    elsif is_filtered then
        return query select row_number() over () + skipped, *
        from ({recommend -is_ruled -has_undone}) as listed;
    elsif has_visit or has_events then
        return query select row_number() over () + skipped, *
        from ({recommend -is_ruled -has_undone -is_filtered}) as listed;
    else
        return query select row_number() over () + skipped, *
        from ({recommend -is_ruled -has_undone -is_filtered -has_votes -has_events}) as listed;
    end if;
end
$body$;

create or replace function similar_items(
    item_id text,
    n integer default 10,
    exclude text [] default '{}',
    filter text [] default '{}',
    user_id text default null,
    placement text default null,
    skipped integer default 0
)
returns setof listed_item
language plpgsql stable security definer
{settings}
as $body$
#variable_conflict use_column
<<asked>>
declare
    item_id text := $1;
    n integer := $2;
    exclude text[] := nullif(array_remove($3, null), '{}');
    filter text[] := nullif(array_remove($4, null), '{}');
    user_id text := $5;
    placement text := $6;
    skipped integer := $7;
    items text[];
    personal boolean := false;
    capped boolean := false;
    {variables}
begin
    perform check_call(placement, n, items, 0, filter);
    {steps}
    return query select row_number() over () + skipped, * from ({similar}) as listed;
end
$body$;

create or replace function rank_items(
    user_id text, items text [], placement text default null, personal boolean default true
)
returns setof listed_item
language plpgsql stable security definer
{settings}
as $body$
#variable_conflict use_column
<<asked>>
declare
    user_id text := $1;
    given text[] := array(
        select value from json_each($2) where value is not null group by value order by min(key)
    );
    placement text := $3;
    personal boolean := $4;
    items text[];
    filter text[];
    n integer := 1;
    capped boolean := false;
    {variables}
begin
    perform check_call(placement, n, $2, 1000, filter);
    {steps}
    return query select row_number() over (), * from ({rank}) as ranked;
end
$body$;

-- A shop's ids are often numbers.
create or replace function recommend(
    user_id bigint,
    items text [] default '{}',
    n integer default 10,
    exclude text [] default '{}',
    filter text [] default '{}',
    personal boolean default true,
    placement text default null
)
returns setof listed_item
language sql stable
as 'select * from cfsql.recommend($1::text, $2, $3, $4, $5, $6, $7)';

create or replace function similar_items(
    item_id bigint,
    n integer default 10,
    exclude text [] default '{}',
    filter text [] default '{}',
    user_id text default null,
    placement text default null
)
returns setof listed_item
language sql stable
as 'select * from cfsql.similar_items($1::text, $2, $3, $4, $5, $6)';

create or replace function rank_items(user_id bigint, items text [], placement text default null)
returns setof listed_item
language sql stable
as 'select * from cfsql.rank_items($1::text, $2, $3)';

-- One plan serves every call, and must look rows up by index, however many it expects. It runs in
-- one process, which keeps the order of a queue.
{settings}:
set search_path = cfsql, pg_temp
set plan_cache_mode = force_generic_plan
set max_parallel_workers_per_gather = 0
set jit = off
set enable_seqscan = off
set enable_mergejoin = off
set random_page_cost = 1
set extra_float_digits = 1

-- The stored rows that an append may change. This is its only search of all the data, and it
-- needs no write lock. A history is the events of one pair, or of one item in a guest's basket.
-- Input:  admitted_rows, arrived, new_merges, aliases, ratings, cfsql_details, cfsql_events,
--         cfsql_recorded; $replace (the roles that name a line); $has_new_kinds
-- Output: touched_ratings, touched_details and touched_recorded, each with row_no, its place in the
--         stored table; touched (their events, with is_latest); present and held (the events and
--         the recorded events, under their users' present ids); the macros history and line_key
create or replace temp macro history(user_id, item_id, basket_id) as
row(user_id, item_id, case when user_id is null then basket_id end);

-- Null where a part is missing, so that such an event replaces none.
create or replace temp macro line_key(roles, user_id, item_id, rated_at, basket_id, event) as
case when len(roles) > 0 then '' end
|| case when list_contains(roles, 'user') then to_json(user_id)::varchar else '' end
|| case when list_contains(roles, 'item') then to_json(item_id)::varchar else '' end
|| case when list_contains(roles, 'time') then to_json(rated_at)::varchar else '' end
|| case when list_contains(roles, 'basket') then to_json(basket_id)::varchar else '' end
|| case when list_contains(roles, 'event') then to_json(event)::varchar else '' end;

create or replace temp table incoming_lines as
select line_key($replace, user_id, item_id, rated_at, basket_id, event) as line from admitted_rows
where len($replace) > 0;

create or replace temp table touched_keys as
with visited as (
    select user_id, item_id from store.ratings
    semi join new_merges on ratings.user_id = new_merges.visitor_id
)

select user_id, item_id, basket_id from admitted_rows
union
select user_id, item_id, basket_id from admitted('arrived')
union
select user_id, item_id, basket_id from store.cfsql_events
where
    len($replace) > 0
    and line_key($replace, user_id, item_id, rated_at, basket_id, event) in (from incoming_lines)
union
select user_id, item_id, basket_id from store.cfsql_recorded
where $has_new_kinds
union
select user_id, item_id, null as basket_id from visited
union
select aliases.user_id, visited.item_id, null as basket_id
from visited
inner join aliases on visited.user_id = aliases.visitor_id;

create or replace temp table touched_ratings as
select
    rowid as row_no,
    user_id,
    item_id,
    rating,
    rated_at
from store.ratings
semi join touched_keys using (user_id, item_id);

create or replace temp macro touched_of(source) as table
    select stored.* from query_table(source) as stored
    semi join touched_keys
        on
            stored.item_id = touched_keys.item_id
            and stored.user_id is not distinct from touched_keys.user_id
            and case when stored.user_id is null then stored.basket_id end is not distinct from
            case when touched_keys.user_id is null then touched_keys.basket_id end;

create or replace temp view placed_details as
select rowid as row_no, * from store.cfsql_details;

create or replace temp table touched_details as
select * from touched_of('placed_details');

create or replace temp view placed_recorded as
select rowid as row_no, * from store.cfsql_recorded;

create or replace temp table touched_recorded as
select * from touched_of('placed_recorded');

-- What is left of a pair that was deleted from ratings must not return with the pair.
create or replace temp macro with_a_rating(source) as table
    select * from query_table(source) as entries
    where user_id is null or exists (
        select 1 from touched_ratings as latest
        where latest.user_id = entries.user_id and latest.item_id = entries.item_id
    );

-- As the view cfsql_events, on these few rows.
create or replace temp table touched as
select
    latest.* exclude (row_no),
    details.basket_id,
    details.event,
    details.quantity,
    true as is_latest
from touched_ratings as latest
left join touched_details as details
    on latest.user_id = details.user_id and latest.item_id = details.item_id and details.is_latest
union all
select * exclude (row_no) from with_a_rating('touched_details')
where not is_latest;

create or replace temp table present as
select * from admitted('touched');

create or replace temp view rated_recorded as
select * from with_a_rating('touched_recorded');

create or replace temp table held as
select * exclude (row_no), row_no - (1::bigint << 40) as position from admitted('rated_recorded');

-- The stored rows that an append may change. This is its only search of all the data, and it
-- needs no write lock. A history is the events of one pair, or of one item in a guest's basket.
-- Input:  incoming, ratings, cfsql_details, cfsql_events; $replace (the roles that name a line)
-- Output: touched_ratings and touched_details, each with row_no, its place in the stored table;
--         touched (their events, with is_latest); the macros history and line_key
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
select line_key($replace, user_id, item_id, rated_at, basket_id, event) as line from incoming
where len($replace) > 0;

create or replace temp table touched_keys as
select
    user_id,
    item_id,
    basket_id
from incoming
union
select
    user_id,
    item_id,
    basket_id
from store.cfsql_events
where
    len($replace) > 0
    and line_key($replace, user_id, item_id, rated_at, basket_id, event) in (from incoming_lines);

create or replace temp table touched_ratings as
select
    rowid as row_no,
    user_id,
    item_id,
    rating,
    rated_at
from store.ratings
semi join touched_keys using (user_id, item_id);

create or replace temp table touched_details as
select
    stored.rowid as row_no,
    stored.*
from store.cfsql_details as stored
semi join touched_keys
    on
        stored.item_id = touched_keys.item_id
        and stored.user_id is not distinct from touched_keys.user_id
        and case when stored.user_id is null then stored.basket_id end
        is not distinct from case when touched_keys.user_id is null then touched_keys.basket_id end;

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
select * exclude (row_no) from touched_details as details
where
    not is_latest
    and (user_id is null or exists (
        select 1 from touched_ratings as latest
        where latest.user_id = details.user_id and latest.item_id = details.item_id
    ));

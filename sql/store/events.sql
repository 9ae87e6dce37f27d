-- The events beyond those in ratings. Running it again changes nothing.
-- Input:  ratings
-- Output: cfsql_details, and cfsql_events, which stands even where the name events is taken
create table if not exists cfsql_details (
    user_id varchar,
    item_id varchar,
    rating double,
    rated_at timestamp,
    basket_id varchar,
    event varchar,
    quantity double,
    is_latest boolean
);
comment on table cfsql_details is 'What ratings cannot hold; read it through events';

-- No name has a database in front, so that the view works under any that the file is given.
-- The first two parts are a left join, written out. DuckDB 2.0 drops a limit that it thinks no
-- result can reach, and it expects no rows of a left join whose right side a filter has emptied.
create or replace view cfsql_events as
select
    ratings.user_id,
    ratings.item_id,
    ratings.rating,
    ratings.rated_at,
    details.basket_id,
    details.event,
    details.quantity,
    true as is_latest
from ratings
inner join cfsql_details as details
    on ratings.user_id = details.user_id and ratings.item_id = details.item_id and details.is_latest
union all
select
    ratings.user_id,
    ratings.item_id,
    ratings.rating,
    ratings.rated_at,
    null as basket_id,
    null as event,
    null as quantity,
    true as is_latest
from ratings
anti join cfsql_details as details
    on ratings.user_id = details.user_id and ratings.item_id = details.item_id and details.is_latest
union all
select
    details.user_id,
    details.item_id,
    details.rating,
    details.rated_at,
    details.basket_id,
    details.event,
    details.quantity,
    details.is_latest
from (
    select * from cfsql_details
    where not is_latest
) as details
semi join ratings on details.user_id = ratings.user_id and details.item_id = ratings.item_id
union all
select
    user_id,
    item_id,
    rating,
    rated_at,
    basket_id,
    event,
    quantity,
    is_latest
from cfsql_details
where user_id is null;
comment on view cfsql_events is 'The rows of events, and which of them are in ratings';

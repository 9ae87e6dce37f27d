-- What an append makes of the exported events. An incoming row that equals a stored event is that
-- event, one to one. A stored event without basket, kind and quantity equals any row with its other
-- values.
-- Input:  admitted_rows, incoming_lines, present, held, arrived; $min_rating, $replace;
--         $adopts (whether stored events may be recorded ones that bear no mark)
-- Output: replaced; taken (the rows to store); kept_exports (the stored ones that stay);
--         next_exports (taken and kept together)
create or replace temp table exported as
select * exclude (is_latest) from present
except all
(
    select * exclude (event_id, is_counted, position) from held
    where is_counted
    union all
    (
        select * exclude (event_id, position) from admitted('arrived')
        where $adopts
        except all
        select * exclude (event_id, is_counted, position) from held
    )
);

create or replace temp table replaced as
select * from exported
where line_key($replace, user_id, item_id, rated_at, basket_id, event) in (from incoming_lines)
except all
select * exclude (position) from admitted_rows;

-- The file's order decides between events of one time only where it brings news of that time.
-- Otherwise an old file that came again would undo a later one.
create or replace temp table taken as
with news as (
    select * exclude (position) from admitted_rows
    except all
    select * from exported
    union all
    select * exclude (is_latest) from present
    where is_latest and $min_rating is not null and not coalesce(rating >= $min_rating, false)
)

select offered.*
from admitted_rows as offered
semi join news
    on
        history(offered.user_id, offered.item_id, offered.basket_id)
        is not distinct from history(news.user_id, news.item_id, news.basket_id)
        and offered.rated_at is not distinct from news.rated_at;

create or replace temp table kept_exports as
select * from exported
except all
(
    select * from replaced
    union all
    select * exclude (position) from taken
    union all
    select * exclude (position) replace (null as basket_id, null as event, null as quantity)
    from taken
    where basket_id is not null or event is not null or quantity is not null
);

create or replace temp view next_exports as
select * from kept_exports
union all
select * exclude (position) from taken;
